/* The table of dynamic time warping, whose first row and column are given. */
#include "kernel.h"

KERNEL void warp_table(float *cost, const float *a, const float *b, size_t n) {
    for (size_t i = 1; i < n; i++)
        for (size_t j = 1; j < n; j++) {
            float up = cost[(i - 1) * n + j], diagonal = cost[(i - 1) * n + j - 1], left = cost[i * n + j - 1];
            float best = up < diagonal ? up : diagonal;
            cost[i * n + j] = fabsf(a[i] - b[j]) + (left < best ? left : best);
        }
}

#include "harness.h"

static float *cost, *a, *b;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    cost = ARRAY(float, side * side, rnd_float());
    a = ARRAY(float, side, rnd_float()), b = ARRAY(float, side, rnd_float());
}

void run(void) { warp_table(cost, a, b, side); }
