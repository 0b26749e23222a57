/* Row-major matrix times vector.
 * Risk (n = 1000 rows of 1024 floats; depends on the CPU): each lane walks its own row, and rows 4 KB apart share a cache set.
 * Checked up to: 1000 */
#include "kernel.h"

KERNEL void mat_vec_big(float *restrict y, const float *a, const float *x, size_t rows, size_t columns) {
    for (size_t i = 0; i < rows; i++) {
        float sum = 0;
        for (size_t j = 0; j < columns; j++) sum += a[i * columns + j] * x[j];
        y[i] = sum;
    }
}

#include "harness.h"

static float *a, *x, *o;

void setup(size_t n, uint64_t seed) {
    a = guarded(n * 4096), x = guarded(4096), o = guarded(n * 4);
    for (size_t i = 0; i < 1024 * n; i++) a[i] = rnd_float();
    for (int i = 0; i < 1024; i++) x[i] = rnd_float();
}

void run(void) { mat_vec_big(o, a, x, count, 1024); }
