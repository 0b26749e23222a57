/* Like prefix_bytes: a running maximum in place, for rows of 8 or 20. */
#include "kernel.h"

KERNEL void running_peak(int32_t *a, size_t n) {
    int32_t peak = INT32_MIN;
    for (size_t i = 0; i < n; i++) a[i] = peak = a[i] > peak ? a[i] : peak;
}

#include "harness.h"

static int32_t *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(int32_t, n, (int32_t)rnd());
}

void run(void) { running_peak(a, count); }
