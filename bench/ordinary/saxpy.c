/* Add a multiple of one vector to another. */
#include "kernel.h"

KERNEL void saxpy(float *restrict y, const float *restrict x, float a, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

#include "harness.h"

static float *x, *y;

void setup(size_t n, uint64_t seed) {
    x = ARRAY(float, n, awkward_float());
    y = ARRAY(float, n, rnd_float());
}

void run(void) { saxpy(y, x, 0.5f, count); }
