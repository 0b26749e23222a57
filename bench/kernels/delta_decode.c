/* Rebuild 16-bit samples from their wrapping differences.
 * Hard: every partial sum is stored, so this is a scan and not a reduction. */
#include "kernel.h"

KERNEL void delta_decode(uint16_t *restrict out, const uint16_t *restrict deltas, size_t n, uint16_t value) {
    for (size_t i = 0; i < n; i++) {
        value = (uint16_t)(value + deltas[i]);
        out[i] = value;
    }
}

#include "harness.h"

static uint16_t *out, *deltas, start;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(uint16_t, n, 0);
    deltas = ARRAY(uint16_t, n, seed == 1 ? rnd() % 65 - 32 : rnd());
    start = (uint16_t)rnd();
}

void run(void) { delta_decode(out, deltas, count, start); }
