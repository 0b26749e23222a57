/* Factor a matrix into triangles, in place, one finished element at a time.
 * Hard: every loop carries a dependence as written; after distribution and interchange the inner loop is a row update. */
#include "kernel.h"

KERNEL void factor_in_place(size_t n, double m[n][n]) {
    for (size_t row = 0; row < n; row++)
        for (size_t col = 0; col < n; col++) {
            size_t known = col < row ? col : row;
            double rest = m[row][col];
            for (size_t k = 0; k < known; k++) rest -= m[row][k] * m[k][col];
            m[row][col] = col < row ? rest / m[col][col] : rest;
        }
}

#include "harness.h"

static double *given, *m;
static size_t side;

static double *filled(size_t length) { return ARRAY(double, length, rnd_float()); }

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    given = filled(side * side), m = filled(side * side);
    for (size_t i = 0; i < side; i++) given[i * side + i] += (double)side + 1;
}

void run(void) {
    memcpy(m, given, side * side * sizeof *m);
    if (side) factor_in_place(side, (void *)m);
}
