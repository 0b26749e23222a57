/* Like raise_span: an unsigned inclusive bound, which could make the loop endless. */
#include "kernel.h"

KERNEL void shade_span(uint8_t *restrict row, const uint8_t *restrict light, unsigned left, unsigned right) {
    for (unsigned x = left; x <= right; x++)
        row[x] = (uint8_t)(row[x] * light[x] >> 8);
}

#include "harness.h"

static uint8_t *row, *light;
static unsigned left;

void setup(size_t n, uint64_t seed) {
    row = ARRAY(uint8_t, n + 1, rnd());
    light = ARRAY(uint8_t, n + 1, rnd());
    left = seed == 1 ? 1 : rnd() % (n + 2);
}

void run(void) { shade_span(row, light, left, (unsigned)count); }
