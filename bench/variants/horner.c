/* Like fir_filter: a polynomial of run-time degree at each point. */
#include "kernel.h"

KERNEL void horner(double *y, const double *x, int n, const double *coefficients, int degree) {
    for (int i = 0; i < n; i++) {
        double value = coefficients[degree];
        for (int k = degree - 1; k >= 0; k--)
            value = value * x[i] + coefficients[k];
        y[i] = value;
    }
}

#include "harness.h"

static double *y, *x, *coefficients;
static int degree;

void setup(size_t n, uint64_t seed) {
    degree = seed == 1 ? 12 : rnd() % 9;
    coefficients = ARRAY(double, degree + 1, rnd_float());
    x = ARRAY(double, n, rnd_float());
    y = seed == 3 ? x : ARRAY(double, n, 7);
}

void run(void) { horner(y, x, (int)count, coefficients, degree); }
