/* c = a b, for square matrices. The arrays may overlap.
 * Hard: the inner loop vectorizes, but every step loads and stores c; speed needs a block of c in registers and tiles in cache. */
#include "kernel.h"

KERNEL void matrix_product(double *c, const double *a, const double *b, size_t n) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) c[i * n + j] = 0;
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

#include "harness.h"

static double *a, *b, *c;
static size_t side;

static double *filled(size_t length) { return ARRAY(double, length, rnd_float()); }

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    a = filled(side * side), b = filled(side * side), c = seed == 2 && side < 9 ? b : filled(side * side);
}

void run(void) { matrix_product(c, a, b, side); }
