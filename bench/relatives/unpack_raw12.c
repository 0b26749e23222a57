/* Unpack the 12-bit samples of a camera, highest bits first.
 * A relative of unpack_bits. */
#include "kernel.h"

KERNEL void unpack_raw12(uint16_t *out, const uint8_t *in, size_t n) {
    for (size_t i = 0; i < n; i++) {
        size_t bit = 12 * i;
        unsigned word = (unsigned)in[bit / 8] << 8 | in[bit / 8 + 1];
        out[i] = (uint16_t)(word >> (4 - bit % 8) & 0xfff);
    }
}

#include "harness.h"

static uint16_t *out;
static uint8_t *in;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(uint16_t, n, (uint16_t)rnd());
    in = seed == 3 ? (uint8_t *)out : ARRAY(uint8_t, (3 * n + 1) / 2, (uint8_t)rnd());
}

void run(void) { unpack_raw12(out, in, count); }
