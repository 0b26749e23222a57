/* A second-order filter along each row of an image, forwards and then backwards. */
#include "kernel.h"

KERNEL void recursive_blur(float *out, const float *in, int width, int height, float a, float b, float c) {
    for (int y = 0; y < height; y++) {
        float last = 0, before = 0;
        for (int x = 0; x < width; x++) {
            float next = a * in[y * width + x] + b * last + c * before;
            out[y * width + x] = next, before = last, last = next;
        }
        last = before = 0;
        for (int x = width - 1; x >= 0; x--) {
            float next = a * out[y * width + x] + b * last + c * before;
            out[y * width + x] = next, before = last, last = next;
        }
    }
}

#include "harness.h"

static float *out, *in;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    in = ARRAY(float, side * side, rnd_float());
    out = seed == 2 ? in : ARRAY(float, side * side, 0);
}

void run(void) { recursive_blur(out, in, side, side, 0.3f, 0.9f, -0.2f); }
