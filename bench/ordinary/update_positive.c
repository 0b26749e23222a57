/* Store only where a condition holds. */
#include "kernel.h"

KERNEL void update_positive(float *restrict out, const float *restrict level, const float *restrict gain, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (level[i] > 0.0f)
            out[i] = level[i] * gain[i];
}

#include "harness.h"

static float *out, *level, *gain;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(float, n, 7);
    level = ARRAY(float, n, fabsf(awkward_float()) * (chance(50) ? 1 : -1));
    gain = ARRAY(float, n, rnd_float());
}

void run(void) { update_positive(out, level, gain, count); }
