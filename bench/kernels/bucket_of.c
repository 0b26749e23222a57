/* Divide timestamps by a run-time bucket width.
 * Hard: there is no vector integer divide; the invariant divisor must become a multiply. */
#include "kernel.h"

KERNEL void bucket_of(uint32_t *restrict buckets, const uint32_t *restrict times, size_t n, uint32_t width) {
    for (size_t i = 0; i < n; i++)
        buckets[i] = times[i] / width;
}

#include "harness.h"

static uint32_t *buckets, *times, width;

void setup(size_t n, uint64_t seed) {
    buckets = ARRAY(uint32_t, n, 0);
    times = ARRAY(uint32_t, n, seed > 1 && i % 7 == 0 ? UINT32_MAX : rnd());
    width = n == 0 ? 0 : seed == 1 ? 3600 : seed == 2 ? (uint32_t)n : (uint32_t)rnd() | 1;
}

void run(void) { bucket_of(buckets, times, count, width); }
