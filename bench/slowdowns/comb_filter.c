/* Like add_third_back: floats that feed back from five samples before. */
#include "kernel.h"

KERNEL void comb_filter(float *samples, size_t n, float gain) {
    for (size_t i = 5; i < n; i++) samples[i] = samples[i] * 0.5f + gain * samples[i - 5];
}

#include "harness.h"

static float *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(float, n, 2 + rnd_float());
}

void run(void) { comb_filter(a, count, 0.5f); }
