/* Factor a matrix into orthonormal columns and a triangle, by the modified Gram-Schmidt method. */
#include "kernel.h"

KERNEL void orthogonalize(int n, double a[n][n], double r[n][n]) {
    for (int k = 0; k < n; k++) {
        double square = 0;
        for (int i = 0; i < n; i++) square += a[i][k] * a[i][k];
        r[k][k] = sqrt(square);
        for (int i = 0; i < n; i++) a[i][k] /= r[k][k];
        for (int j = k + 1; j < n; j++) {
            r[k][j] = 0;
            for (int i = 0; i < n; i++) r[k][j] += a[i][k] * a[i][j];
            for (int i = 0; i < n; i++) a[i][j] -= a[i][k] * r[k][j];
        }
    }
}

#include "harness.h"

static double *given, *a, *r;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    given = ARRAY(double, side * side, rnd_float() + (i % (side + 1) ? 0 : side + 1));
    a = ARRAY(double, side * side, 0), r = ARRAY(double, side * side, 0);
}

void run(void) {
    memcpy(a, given, side * side * sizeof *given);
    if (side) orthogonalize(side, (void *)a, (void *)r);
}
