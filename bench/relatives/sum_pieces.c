/* Widen and offset the samples of a buffer that is in two pieces, read through one cursor.
 * A relative of drain_ring. */
#include "kernel.h"

KERNEL void sum_pieces(int32_t *restrict out, const int16_t *first, size_t split, const int16_t *second, size_t n, int32_t bias) {
    for (size_t i = 0; i < n; i++)
        out[i] += (i < split ? first[i] : second[i - split]) - bias;
}

#include "harness.h"

static int32_t *out;
static int16_t *first, *second;
static size_t split;

void setup(size_t n, uint64_t seed) {
    split = seed == 1 ? n / 3 : seed == 2 ? rnd() % (n + 1) : n % 2 * n;
    first = ARRAY(int16_t, split, (int16_t)(rnd() % 3)), second = ARRAY(int16_t, n - split, (int16_t)(rnd() % 3));
    out = ARRAY(int32_t, n, 0);
}

void run(void) { sum_pieces(out, first, split, second, count, 1); }
