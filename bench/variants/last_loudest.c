/* Like peak_bin: 16-bit keys, and the last one wins a tie. */
#include "kernel.h"

KERNEL size_t last_loudest(const int16_t *samples, size_t n) {
    size_t best = 0;
    int16_t loudest = INT16_MIN;
    for (size_t i = 0; i < n; i++)
        if (samples[i] >= loudest) {
            loudest = samples[i];
            best = i;
        }
    return best;
}

#include "harness.h"

static int16_t *samples;

void setup(size_t n, uint64_t seed) {
    samples = ARRAY(int16_t, n, seed == 1 ? rnd() : seed == 2 ? rnd() % 5 - 2 : (uint16_t)INT16_MIN);
}

void run(void) { result = last_loudest(samples, count); }
