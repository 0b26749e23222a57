/* Add noise from a congruential generator to audio samples.
 * A relative of fill_minstd. */
#include "kernel.h"

KERNEL uint32_t dither_samples(float *samples, size_t n, uint32_t state) {
    for (size_t i = 0; i < n; i++) {
        state = (state * 8121 + 28411) % 134456;
        samples[i] += ((float)state - 67228) * 1e-9f;
    }
    return state;
}

#include "harness.h"

static float *samples;
static uint32_t start;

void setup(size_t n, uint64_t seed) {
    samples = ARRAY(float, n, rnd_float());
    start = seed == 1 ? 1 : seed == 2 ? (uint32_t)rnd() : 134455;
}

void run(void) { result = dither_samples(samples, count, start); }
