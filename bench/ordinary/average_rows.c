/* Rounded average of two rows of pixels. */
#include "kernel.h"

KERNEL void average_rows(uint8_t *restrict out, const uint8_t *above, const uint8_t *below, int width) {
    for (int x = 0; x < width; x++)
        out[x] = (uint8_t)((above[x] + below[x] + 1) >> 1);
}

#include "harness.h"

static uint8_t *out, *above, *below;

void setup(size_t n, uint64_t seed) {
    out = guarded(n);
    above = ARRAY(uint8_t, n, seed == 3 ? 255 : rnd());
    below = ARRAY(uint8_t, n, rnd());
}

void run(void) { average_rows(out, above, below, (int)count); }
