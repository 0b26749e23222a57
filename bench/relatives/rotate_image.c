/* Turn a 16-bit image by a quarter.
 * A relative of transpose_plane. */
#include "kernel.h"

KERNEL void rotate_image(uint16_t *out, const uint16_t *in, int width, int height) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            out[x * height + (height - 1 - y)] = in[y * width + x];
}

#include "harness.h"

static uint16_t *out, *in;
static int width, height;

void setup(size_t n, uint64_t seed) {
    width = seed == 1 ? 80 : 1 + (int)(rnd() % 37), height = (int)(seed == 1 ? n / 80 : n % 71);
    in = ARRAY(uint16_t, (size_t)(width * height), (uint16_t)rnd());
    out = seed == 3 ? in : ARRAY(uint16_t, (size_t)(width * height), 0);
}

void run(void) { rotate_image(out, in, width, height); }
