/* Add the product of a matrix and a lower triangle to another matrix.
 * Hard: each step loads and stores y again, and the loops' bounds change when they are interchanged. */
#include "kernel.h"

KERNEL void triangle_product(float *y, const float *a, const float *x, int n) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j <= k; j++) y[i * n + j] += x[i * n + k] * a[k * n + j];
}

#include "harness.h"

static float *y, *a, *x;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    a = ARRAY(float, (size_t)(side * side), rnd_float()), x = ARRAY(float, (size_t)(side * side), rnd_float());
    y = seed == 2 ? x : ARRAY(float, (size_t)(side * side), 0);
}

void run(void) { triangle_product(y, a, x, side); }
