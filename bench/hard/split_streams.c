/* Scatter the bytes of each `width`-byte value to `width` separate streams.
 * Hard: the inner loop is short, its length is known only at run time, and its stores are strided. */
#include "kernel.h"

KERNEL void split_streams(uint8_t *restrict out, const uint8_t *restrict in, size_t n, size_t width) {
    for (size_t i = 0; i < n; i++)
        for (size_t b = 0; b < width; b++)
            out[b * n + i] = in[i * width + b];
}

#include "harness.h"

static uint8_t *out, *in;
static size_t width;

void setup(size_t n, uint64_t seed) {
    width = seed == 1 ? 4 : seed == 2 ? 1 + rnd() % 9 : 2;
    in = guarded(n * width);
    out = guarded(n * width);
    for (size_t i = 0; i < n * width; i++) in[i] = (uint8_t)rnd();
}

void run(void) { split_streams(out, in, count, width); }
