/* Paint a row of a one-bit image, whose leftmost pixel is the highest bit, in two colours.
 * A relative of fill_nulls. */
#include "kernel.h"

KERNEL void expand_glyph(uint16_t *pixels, const uint8_t *glyph, int width, uint16_t ink, uint16_t paper) {
    for (int x = 0; x < width; x++)
        pixels[x] = glyph[x >> 3] & 0x80 >> (x & 7) ? ink : paper;
}

#include "harness.h"

static uint16_t *pixels;
static uint8_t *glyph;

void setup(size_t n, uint64_t seed) {
    pixels = ARRAY(uint16_t, n, (uint16_t)rnd());
    glyph = seed == 3 ? (uint8_t *)pixels + n : ARRAY(uint8_t, (n + 7) / 8, (uint8_t)rnd());
}

void run(void) { expand_glyph(pixels, glyph, (int)count, 0xf800, 0x001f); }
