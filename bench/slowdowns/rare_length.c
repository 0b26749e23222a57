/* Like rare_branch: two roots and a division for one point in 16. */
#include "kernel.h"

KERNEL size_t rare_length(double *restrict out, const double *x, size_t n) {
    size_t last = 0;
    for (size_t i = 0; i < n; i++)
        if (x[i] > 2) out[i] = sqrt(fabs(x[i])) / sqrt(x[i] * x[i] + 1), last = i;
    return last;
}

#include "harness.h"

static double *a, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(double, n, i % 16 ? 1 : 3 + rnd_float()), o = ARRAY(double, n, 0);
}

void run(void) { result = rare_length(o, a, count); }
