/* Solve a lower triangular system. */
#include "kernel.h"

KERNEL void forward_solve(int n, double x[n], const double l[n][n], const double b[n]) {
    for (int i = 0; i < n; i++) {
        x[i] = b[i];
        for (int j = 0; j < i; j++) x[i] -= l[i][j] * x[j];
        x[i] /= l[i][i];
    }
}

#include "harness.h"

static double *x, *l, *b;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    l = ARRAY(double, side * side, rnd_float() + (i % (side + 1) ? 0 : side + 1));
    b = ARRAY(double, side, rnd_float());
    x = ARRAY(double, side, 0);
}

void run(void) {
    if (side) forward_solve(side, x, (void *)l, b);
}
