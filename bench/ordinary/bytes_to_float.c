/* Widen bytes to floats in [0, 1]. */
#include "kernel.h"

KERNEL void bytes_to_float(float *restrict out, const uint8_t *restrict bytes, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = bytes[i] * (1.0f / 255.0f);
}

#include "harness.h"

static float *out;
static uint8_t *bytes;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(float, n, 7);
    bytes = ARRAY(uint8_t, n, rnd());
}

void run(void) { bytes_to_float(out, bytes, count); }
