/* Threshold a grey row into a one-bit image, whose leftmost pixel is the highest bit.
 * A relative of mark_below. */
#include "kernel.h"

KERNEL void threshold_row(uint8_t *bits, const uint8_t *grey, int width, uint8_t level) {
    for (int x = 0; x < width; x++) {
        if (grey[x] >= level) bits[x / 8] |= (uint8_t)(0x80 >> x % 8);
        else bits[x / 8] &= (uint8_t)~(0x80 >> x % 8);
    }
}

#include "harness.h"

static uint8_t *bits, *grey;

void setup(size_t n, uint64_t seed) {
    grey = ARRAY(uint8_t, n, (uint8_t)rnd());
    bits = seed == 3 ? grey + n / 2 : ARRAY(uint8_t, (n + 7) / 8, (uint8_t)rnd());
}

void run(void) { threshold_row(bits, grey, (int)count, 100); }
