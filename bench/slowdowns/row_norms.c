/* Like mat_vec_big: sums of squares over rows of 512 doubles.
 * Checked up to: 1000 */
#include "kernel.h"

KERNEL void row_norms(double *restrict out, const double *a, size_t rows) {
    for (size_t i = 0; i < rows; i++) {
        double sum = 0;
        for (size_t j = 0; j < 512; j++) sum += a[i * 512 + j] * a[i * 512 + j];
        out[i] = sum;
    }
}

#include "harness.h"

static double *a, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(double, n * 512, rnd_float()), o = ARRAY(double, n, 0);
}

void run(void) { row_norms(o, a, count); }
