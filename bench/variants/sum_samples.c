/* Like count_lines: 16-bit samples summed in 64 bits. */
#include "kernel.h"

KERNEL long long sum_samples(const short *samples, int n) {
    long long sum = 0;
    for (int i = 0; i < n; i++)
        sum += samples[i];
    return sum;
}

#include "harness.h"

static short *samples;

void setup(size_t n, uint64_t seed) {
    samples = ARRAY(short, n, seed == 3 ? INT16_MIN : (short)rnd());
}

void run(void) { result = (uint64_t)sum_samples(samples, (int)count); }
