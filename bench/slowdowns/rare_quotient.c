/* Like rare_branch: a division for one integer in 32. */
#include "kernel.h"

KERNEL void rare_quotient(int32_t *restrict out, const int32_t *x, const int32_t *y, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (y[i] > 1) out[i] = x[i] / y[i] / (y[i] + 1);
}

#include "harness.h"

static int32_t *a, *b, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(int32_t, n, (int32_t)rnd()), b = ARRAY(int32_t, n, i % 32 ? 1 : 7), o = ARRAY(int32_t, n, 0);
}

void run(void) { rare_quotient(o, a, b, count); }
