/* Like mat_vec_big: a recurrence along rows of 1,024 floats.
 * Checked up to: 1000 */
#include "kernel.h"

KERNEL void smooth_rows(float *a, size_t rows, size_t columns) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 1; j < columns; j++) a[i * columns + j] = 0.5f * (a[i * columns + j] + a[i * columns + j - 1]);
}

#include "harness.h"

static float *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(float, n * 1024, 2 + rnd_float());
}

void run(void) { smooth_rows(a, count, 1024); }
