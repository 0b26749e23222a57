/* Solve a lower triangular system for each column of b, in place. */
#include "kernel.h"

KERNEL void solve_many(double *b, const double *l, size_t n, size_t columns) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < columns; j++) {
            for (size_t k = 0; k < i; k++) b[i * columns + j] -= l[i * n + k] * b[k * columns + j];
            b[i * columns + j] /= l[i * n + i];
        }
}

#include "harness.h"

static double *given, *b, *l;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    l = ARRAY(double, side * side, rnd_float() + (i % (side + 1) ? 0 : side + 1));
    given = ARRAY(double, side * side, rnd_float()), b = ARRAY(double, side * side, 0);
}

void run(void) {
    memcpy(b, given, side * side * sizeof *given);
    solve_many(b, l, side, side);
}
