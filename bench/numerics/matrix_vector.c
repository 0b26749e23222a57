/* y = alpha a x + beta y, with a distance between rows. */
#include "kernel.h"

KERNEL void matrix_vector(float *y, const float *a, const float *x, int rows, int columns, int stride, float alpha, float beta) {
    for (int i = 0; i < rows; i++) {
        float sum = 0;
        for (int j = 0; j < columns; j++) sum += a[i * stride + j] * x[j];
        y[i] = alpha * sum + beta * y[i];
    }
}

#include "harness.h"

static float *y, *a, *x;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    a = ARRAY(float, side * (side + 1), rnd_float()), x = ARRAY(float, side, rnd_float());
    y = seed == 2 ? x : ARRAY(float, side, rnd_float());
}

void run(void) { matrix_vector(y, a, x, side, side, side + 1, 1.5f, 0.5f); }
