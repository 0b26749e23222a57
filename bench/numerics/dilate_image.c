/* The brightest pixel in a square round each one. */
#include "kernel.h"

KERNEL void dilate_image(uint8_t *out, const uint8_t *in, int width, int height, int radius) {
    for (int y = radius; y < height - radius; y++)
        for (int x = radius; x < width - radius; x++) {
            uint8_t most = 0;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++) {
                    uint8_t pixel = in[(y + dy) * width + x + dx];
                    if (pixel > most) most = pixel;
                }
            out[y * width + x] = most;
        }
}

#include "harness.h"

static uint8_t *out, *in;
static int radius;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    radius = seed == 1 ? 2 : rnd() % 4;
    in = ARRAY(uint8_t, side * side, rnd()), out = ARRAY(uint8_t, side * side, 0);
}

void run(void) { dilate_image(out, in, side, side, radius); }
