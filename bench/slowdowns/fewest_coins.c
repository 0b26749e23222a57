/* Like knapsack_row: loads that trail conditional stores by 33 elements, on a fresh table. */
#include "kernel.h"

KERNEL void fewest_coins(uint32_t *fewest, size_t n, size_t coin) {
    for (size_t i = 0; i < n; i++) fewest[i] = i < coin ? 1 : 1000000;
    for (size_t i = coin; i < n; i++)
        if (fewest[i - coin] + 1 < fewest[i]) fewest[i] = fewest[i - coin] + 1;
}

#include "harness.h"

static uint32_t *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint32_t, n, 0);
}

void run(void) { fewest_coins(a, count, 33); }
