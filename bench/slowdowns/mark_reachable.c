/* Like knapsack_row: byte loads that trail conditional stores by 70 elements. */
#include "kernel.h"

KERNEL void mark_reachable(uint8_t *reached, size_t n, size_t step) {
    for (size_t i = step; i < n; i++)
        if (reached[i - step]) reached[i] = 1;
}

#include "harness.h"

static uint8_t *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint8_t, n, i < 70 && i % 3 == 0);
}

void run(void) { mark_reachable(a, count, 70); }
