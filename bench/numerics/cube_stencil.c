/* A stencil of 27 points. */
#include "kernel.h"

KERNEL void cube_stencil(int n, float out[n][n][n], const float in[n][n][n], const float w[3][3][3]) {
    for (int z = 1; z < n - 1; z++)
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++) {
                float sum = 0;
                for (int c = 0; c < 3; c++)
                    for (int b = 0; b < 3; b++)
                        for (int a = 0; a < 3; a++) sum += w[c][b][a] * in[z + c - 1][y + b - 1][x + a - 1];
                out[z][y][x] = sum;
            }
}

#include "harness.h"

static float *out, *in, *w;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    side = side > 40 ? 40 + side / 32 : side;
    in = ARRAY(float, side * side * side, rnd_float()), w = ARRAY(float, 27, rnd_float());
    out = seed == 2 ? in : ARRAY(float, side * side * side, 0);
}

void run(void) {
    if (side) cube_stencil(side, (void *)out, (void *)in, (void *)w);
}
