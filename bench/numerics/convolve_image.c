/* Filter an image with a square of weights, whose size is known only at run time. */
#include "kernel.h"

KERNEL void convolve_image(float *out, const float *in, const float *weights, int width, int height, int size) {
    for (int y = 0; y + size <= height; y++)
        for (int x = 0; x + size <= width; x++) {
            float sum = 0;
            for (int dy = 0; dy < size; dy++)
                for (int dx = 0; dx < size; dx++) sum += in[(y + dy) * width + x + dx] * weights[dy * size + dx];
            out[y * width + x] = sum;
        }
}

#include "harness.h"

static float *out, *in, *weights;
static int size;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    size = seed == 1 ? 5 : 1 + rnd() % 7;
    in = ARRAY(float, side * side, rnd_float()), weights = ARRAY(float, size * size, rnd_float());
    out = seed == 3 ? in : ARRAY(float, side * side, 0);
}

void run(void) { convolve_image(out, in, weights, side, side, size); }
