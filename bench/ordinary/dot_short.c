/* Dot product of 16-bit samples in a 32-bit accumulator. */
#include "kernel.h"

KERNEL uint32_t dot_short(const int16_t *samples, const int16_t *weights, size_t n) {
    uint32_t energy = 0;
    for (size_t i = 0; i < n; i++)
        energy += (uint32_t)(samples[i] * weights[i]);
    return energy;
}

#include "harness.h"

static int16_t *samples, *weights;

void setup(size_t n, uint64_t seed) {
    samples = ARRAY(int16_t, n, seed == 3 ? INT16_MIN : (int16_t)rnd());
    weights = ARRAY(int16_t, n, seed == 3 ? INT16_MIN : (int16_t)rnd());
}

void run(void) { result = dot_short(samples, weights, count); }
