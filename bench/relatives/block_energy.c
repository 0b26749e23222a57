/* The energy of 16-bit samples in blocks of 16 that each have a gain.
 * A relative of nibble_dot. */
#include "kernel.h"

KERNEL double block_energy(const int16_t *samples, const float *gains, size_t blocks) {
    double energy = 0;
    for (size_t b = 0; b < blocks; b++) {
        int32_t sum = 0;
        for (int k = 0; k < 16; k++)
            sum += (samples[16 * b + k] >> 3) * (samples[16 * b + k] >> 3);
        energy += (double)sum * gains[b];
    }
    return energy;
}

#include "harness.h"

static int16_t *samples;
static float *gains;
static size_t blocks;

void setup(size_t n, uint64_t seed) {
    blocks = seed == 1 ? n / 16 : n;
    samples = ARRAY(int16_t, 16 * blocks, (int16_t)(seed == 3 ? 0x8000 : rnd())), gains = ARRAY(float, blocks, rnd_float());
}

void run(void) { result = bits_of(block_energy(samples, gains, blocks)); }
