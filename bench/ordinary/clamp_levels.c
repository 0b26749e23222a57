/* Clamp integers into a range, in place. */
#include "kernel.h"

KERNEL void clamp_levels(int *levels, int n, int lo, int hi) {
    for (int i = 0; i < n; i++)
        levels[i] = levels[i] < lo ? lo : levels[i] > hi ? hi : levels[i];
}

#include "harness.h"

static int *levels;

void setup(size_t n, uint64_t seed) {
    levels = ARRAY(int, n, (int)rnd() >> (seed == 1 ? 20 : 0));
}

void run(void) { clamp_levels(levels, (int)count, -1000, 1000); }
