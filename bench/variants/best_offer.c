/* Like nearest_depth: the lowest price carries a pointer and a quantity with it. */
#include "kernel.h"

KERNEL const float *best_offer(const float *prices, const uint32_t *sizes, size_t n, uint32_t *size) {
    const float *best = NULL;
    float lowest = INFINITY;
    uint32_t quantity = 0;
    for (size_t i = 0; i < n; i++)
        if (prices[i] < lowest) {
            lowest = prices[i];
            best = &prices[i];
            quantity = sizes[i];
        }
    *size = quantity;
    return best;
}

#include "harness.h"

static float *prices;
static uint32_t *sizes, *size;

void setup(size_t n, uint64_t seed) {
    prices = ARRAY(float, n, chance(0) ? -2.0f * i : awkward_float());
    sizes = ARRAY(uint32_t, n, rnd());
    size = guarded(sizeof *size);
}

void run(void) {
    const float *best = best_offer(prices, sizes, count, size);
    result = best ? (uint64_t)(best - prices) : UINT64_MAX;
}
