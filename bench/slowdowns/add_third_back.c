/* Undo a delta filter on three interleaved channels.
 * Risk (n = 4096): each vector load straddles two stores that were just made. */
#include "kernel.h"

KERNEL void add_third_back(uint32_t *samples, size_t n) {
    for (size_t i = 3; i < n; i++) samples[i] += samples[i - 3];
}

#include "harness.h"

static uint32_t *in;

void setup(size_t n, uint64_t seed) {
    in = guarded(n * sizeof *in);
    for (size_t i = 0; i < n; i++) in[i] = (uint32_t)(rnd() >> 8 * seed);
}

void run(void) { add_third_back(in, count); }
