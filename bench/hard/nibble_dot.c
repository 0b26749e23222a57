/* Dot product of 4-bit weights with 8-bit activations, in blocks of 32 that each have a scale.
 * Hard: the inner loop is unrolled before the vectorizer sees it, and the outer one has an ordered float sum. */
#include "kernel.h"

struct weights { float scale; uint8_t pairs[16]; };

KERNEL float nibble_dot(const struct weights *w, const int8_t *x, size_t blocks) {
    float total = 0;
    for (size_t b = 0; b < blocks; b++, x += 32) {
        int sum = 0;
        for (int k = 0; k < 16; k++)
            sum += ((w[b].pairs[k] & 15) - 8) * x[k] + ((w[b].pairs[k] >> 4) - 8) * x[k + 16];
        total += (float)sum * w[b].scale;
    }
    return total;
}

#include "harness.h"

static struct weights *w;
static int8_t *x;
static size_t blocks;

void setup(size_t n, uint64_t seed) {
    blocks = seed == 1 ? n / 32 : n;
    w = guarded(blocks * sizeof *w);
    x = guarded(blocks * 32);
    for (size_t b = 0; b < blocks; b++) {
        w[b].scale = rnd_float();
        for (int k = 0; k < 16; k++) w[b].pairs[k] = (uint8_t)(seed == 3 ? n % 2 * 255 : rnd());
    }
    for (size_t i = 0; i < blocks * 32; i++) x[i] = (int8_t)(seed == 3 ? -128 : (int)(rnd() % 256) - 128);
}

void run(void) {
    float total = nibble_dot(w, x, blocks);
    uint32_t bits;
    memcpy(&bits, &total, sizeof bits);
    result = bits;
}
