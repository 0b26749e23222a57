/* One Gauss-Seidel sweep: each cell needs the new values above it and to its left. */
#include "kernel.h"

KERNEL void relax_in_place(double *u, const double *f, int n) {
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            u[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1] + u[(i + 1) * n + j] + f[i * n + j]);
}

#include "harness.h"

static double *u, *f;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    u = ARRAY(double, side * side, rnd_float());
    f = seed == 2 ? u : ARRAY(double, side * side, rnd_float());
}

void run(void) { relax_in_place(u, f, side); }
