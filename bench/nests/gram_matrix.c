/* The lower triangle of the dot products of all pairs of rows.
 * Hard: each sum keeps its order, and the loop that can run in lanes walks down a column; rows must be transposed first. */
#include "kernel.h"

KERNEL void gram_matrix(float *restrict gram, const float *restrict rows, int n, int length) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            float sum = 0;
            for (int k = 0; k < length; k++) sum += rows[i * length + k] * rows[j * length + k];
            gram[i * n + j] = sum;
        }
}

#include "harness.h"

static float *rows, *gram;
static size_t side;

static float *filled(size_t length) { return ARRAY(float, length, rnd_float()); }

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    rows = filled(side * (side + 3)), gram = filled(side * side);
}

void run(void) { gram_matrix(gram, rows, (int)side, (int)side + 3); }
