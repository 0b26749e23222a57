/* Factor a positive definite matrix, row by row. */
#include "kernel.h"

KERNEL void cholesky(double *l, const double *a, int n) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++) {
            double rest = a[i * n + j];
            for (int k = 0; k < j; k++) rest -= l[i * n + k] * l[j * n + k];
            l[i * n + j] = rest / l[j * n + j];
        }
        double rest = a[i * n + i];
        for (int k = 0; k < i; k++) rest -= l[i * n + k] * l[i * n + k];
        l[i * n + i] = sqrt(rest);
    }
}

#include "harness.h"

static double *l, *a;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    a = ARRAY(double, side * side, rnd_float() + (i % (side + 1) ? 0 : side + 1));
    l = ARRAY(double, side * side, 0);
}

void run(void) { cholesky(l, a, side); }
