/* Like xor_key: a ring of 11 gains. */
#include "kernel.h"

KERNEL void apply_window(float *restrict out, const float *in, size_t n, const float *gains, size_t length) {
    for (size_t i = 0, j = 0; i < n; i++) {
        out[i] = in[i] * gains[j];
        if (++j == length) j = 0;
    }
}

#include "harness.h"

static float *a, *o, *gains;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(float, n, rnd_float()), o = ARRAY(float, n, 0), gains = ARRAY(float, 11, rnd_float());
}

void run(void) { apply_window(o, a, count, gains, 11); }
