/* Luma of packed RGB pixels. */
#include "kernel.h"

KERNEL void rgb_to_grey(uint8_t *restrict grey, const uint8_t *restrict rgb, size_t pixels) {
    for (size_t i = 0; i < pixels; i++)
        grey[i] = (uint8_t)((77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8);
}

#include "harness.h"

static uint8_t *grey, *rgb;

void setup(size_t n, uint64_t seed) {
    grey = guarded(n);
    rgb = ARRAY(uint8_t, 3 * n, seed == 3 ? 255 : rnd());
}

void run(void) { rgb_to_grey(grey, rgb, count); }
