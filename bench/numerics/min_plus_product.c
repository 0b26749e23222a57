/* The shortest ways of two steps: a product over (min, +). */
#include "kernel.h"

KERNEL void min_plus_product(float *r, const float *d, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float best = INFINITY;
            for (int k = 0; k < n; k++) {
                float way = d[i * n + k] + d[k * n + j];
                if (way < best) best = way;
            }
            r[i * n + j] = best;
        }
}

#include "harness.h"

static float *r, *d;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    d = ARRAY(float, side * side, awkward_float());
    r = seed == 2 ? d : ARRAY(float, side * side, 0);
}

void run(void) { min_plus_product(r, d, side); }
