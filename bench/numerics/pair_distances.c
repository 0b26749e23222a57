/* The distance from each point of one set to each of another. */
#include "kernel.h"

KERNEL void pair_distances(double *out, const double *a, const double *b, size_t n, size_t dims) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t k = 0; k < dims; k++) {
                double gap = a[i * dims + k] - b[j * dims + k];
                sum += gap * gap;
            }
            out[i * n + j] = sqrt(sum);
        }
}

#include "harness.h"

static double *out, *a, *b;
static int dims;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    dims = seed == 1 ? 1 + side / 4 : rnd() % 9;
    a = ARRAY(double, side * dims, rnd_float()), b = ARRAY(double, side * dims, rnd_float());
    out = ARRAY(double, side * side, 0);
}

void run(void) { pair_distances(out, a, b, side, dims); }
