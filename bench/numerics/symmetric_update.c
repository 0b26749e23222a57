/* The lower triangle of c = beta c + a b' + b a'. */
#include "kernel.h"

KERNEL void symmetric_update(int n, double c[n][n], const double a[n][n], const double b[n][n], double beta) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) c[i][j] *= beta;
        for (int k = 0; k < n; k++)
            for (int j = 0; j <= i; j++) c[i][j] += a[j][k] * b[i][k] + b[j][k] * a[i][k];
    }
}

#include "harness.h"

static double *c, *a, *b;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    a = ARRAY(double, side * side, rnd_float()), b = ARRAY(double, side * side, rnd_float());
    c = ARRAY(double, side * side, rnd_float());
}

void run(void) {
    if (side) symmetric_update(side, (void *)c, (void *)a, (void *)b, 0.5);
}
