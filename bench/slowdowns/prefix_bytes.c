/* Running sum in place.
 * Risk (n = 8 or 20): short rows that were stored just before. */
#include "kernel.h"

KERNEL void prefix_bytes(uint64_t *a, size_t n) {
    uint64_t s = 0;
    for (size_t i = 0; i < n; i++) a[i] = s += a[i];
}

#include "harness.h"

static uint64_t *a;

void setup(size_t n, uint64_t seed) {
    a = guarded(n * 8);
    for (size_t i = 0; i < n; i++) a[i] = rnd() * seed;
}

void run(void) { prefix_bytes(a, count); }
