/* An expensive correction for the few values that need it.
 * Risk (AVX-512 only, n = 4096): the divisions run for all lanes, though one value in 16 needs them. */
#include "kernel.h"

KERNEL void rare_branch(double *restrict y, const double *x, size_t n, double *restrict last) {
    size_t at = 0;
    for (size_t i = 0; i < n; i++)
        if (x[i] > 0.9) {
            double v = x[i];
            y[i] = (v + 1) / (v + 2) / (v + 3) / (v * v + 4) / (v + 5);
            at = i;
        }
    *last = (double)at;
}

#include "harness.h"

static double *a, *o, last;

void setup(size_t n, uint64_t seed) {
    a = guarded(n * 8), o = guarded(n * 8);
    for (size_t i = 0; i < n; i++) a[i] = seed == 1 ? i % 16 == 0 : rnd_float();
}

void run(void) { rare_branch(o, a, count, &last), result = (uint64_t)last; }
