/* A polynomial hash of the bytes that are not spaces.
 * Hard: the affine step happens under a condition, so its multiplier differs from lane to lane. */
#include "kernel.h"

KERNEL uint32_t hash_words(const uint8_t *text, size_t n) {
    uint32_t h = 7;
    for (size_t i = 0; i < n; i++)
        if (text[i] != ' ') h = h * 31 + text[i];
    return h;
}

#include "harness.h"

static uint8_t *in;

void setup(size_t n, uint64_t seed) {
    in = guarded(n * sizeof *in);
    for (size_t i = 0; i < n; i++) in[i] = rnd() % (seed == 1 ? 6 : seed) ? (uint8_t)rnd() : ' ';
}

void run(void) { result = hash_words(in, count); }
