/* Transpose a matrix of floats.
 * Hard: whichever loop is vectorized, one side is strided; it needs tiles that are transposed in registers. */
#include "kernel.h"

KERNEL void transpose_plane(float *restrict out, const float *restrict in, size_t rows, size_t columns) {
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < columns; c++)
            out[c * rows + r] = in[r * columns + c];
}

#include "harness.h"

static float *out, *in;
static size_t rows, columns;

void setup(size_t n, uint64_t seed) {
    rows = seed == 1 ? n / 72 : seed == 2 ? n % 71 : 1 + rnd() % 19;
    columns = seed == 1 ? 72 : seed == 2 ? 1 + rnd() % 19 : n % 71;
    in = guarded(rows * columns * sizeof *in);
    out = guarded(rows * columns * sizeof *out);
    for (size_t i = 0; i < rows * columns; i++) in[i] = rnd_float();
}

void run(void) { transpose_plane(out, in, rows, columns); }
