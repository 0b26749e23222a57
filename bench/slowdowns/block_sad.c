/* Sum of absolute differences of bytes.
 * Risk (n = 8 or 12): stock LLVM has a vector tail for short rows, and Lathe's scalar loop has none. */
#include <stdlib.h>
#include "kernel.h"

KERNEL int block_sad(const uint8_t *a, const uint8_t *b, size_t n) {
    int sum = 0;
    for (size_t i = 0; i < n; i++) sum += abs(a[i] - b[i]);
    return sum;
}

#include "harness.h"

static uint8_t *a, *b;

void setup(size_t n, uint64_t seed) {
    a = guarded(n), b = guarded(n);
    for (size_t i = 0; i < n; i++) a[i] = (uint8_t)rnd(), b[i] = (uint8_t)(rnd() >> seed);
}

void run(void) { result = (uint64_t)block_sad(a, b, count); }
