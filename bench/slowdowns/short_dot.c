/* Like block_sad: a product of bytes, for rows of 8 or 20. */
#include "kernel.h"

KERNEL int short_dot(const uint8_t *a, const uint8_t *b, size_t n) {
    int sum = 0;
    for (size_t i = 0; i < n; i++) sum += a[i] * b[i] >> 4;
    return sum;
}

#include "harness.h"

static uint8_t *a, *b;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint8_t, n, (uint8_t)rnd()), b = ARRAY(uint8_t, n, (uint8_t)rnd());
}

void run(void) { result = (uint64_t)short_dot(a, b, count); }
