/* Like std_devs: lrintf may set errno. */
#include "kernel.h"

KERNEL void round_samples(int32_t *restrict out, const float *restrict samples, int n) {
    for (int i = 0; i < n; i++)
        out[i] = (int32_t)lrintf(samples[i] * 1024.0f);
}

#include "harness.h"

static int32_t *out;
static float *samples;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(int32_t, n, 7);
    samples = ARRAY(float, n, seed == 1 ? rnd_float() : seed == 2 ? (int8_t)rnd() / 2048.0f : rnd_float() * 1e7f);
}

void run(void) { round_samples(out, samples, (int)count); }
