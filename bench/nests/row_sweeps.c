/* Solve one tridiagonal system along each row: eliminate forwards, then substitute backwards.
 * Hard: both inner loops are serial and bound by latency; only whole rows are independent. */
#include "kernel.h"

KERNEL void row_sweeps(size_t n, double x[restrict n][n], double scale[restrict n][n], const double rhs[restrict n][n], double off) {
    for (size_t r = 0; r < n; r++) {
        scale[r][0] = 0;
        x[r][0] = rhs[r][0];
        for (size_t j = 1; j < n; j++) {
            double pivot = 4 - off * scale[r][j - 1];
            scale[r][j] = off / pivot;
            x[r][j] = (rhs[r][j] - off * x[r][j - 1]) / pivot;
        }
        for (size_t j = n - 1; j-- > 0;) x[r][j] -= scale[r][j] * x[r][j + 1];
    }
}

#include "harness.h"

static double *x, *scale, *rhs;
static size_t side;

static double *filled(size_t length) { return ARRAY(double, length, rnd_float()); }

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    side += !side;
    x = filled(side * side), scale = filled(side * side), rhs = filled(side * side);
}

void run(void) { row_sweeps(side, (void *)x, (void *)scale, (void *)rhs, 0.75); }
