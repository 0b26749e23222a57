/* One row of the unbounded knapsack table.
 * Risk (AVX-512 only, n = 4096): loads are 37 elements behind masked stores. */
#include "kernel.h"

KERNEL void knapsack_row(int32_t *best, uint8_t *taken, size_t capacity, size_t weight, int32_t value) {
    for (size_t c = weight; c < capacity; c++)
        if (best[c - weight] + value > best[c]) {
            best[c] = best[c - weight] + value;
            taken[c] = 1;
        }
}

#include "harness.h"

static int32_t *a;
static uint8_t *o;

void setup(size_t n, uint64_t seed) {
    a = guarded(n * 4), o = guarded(n);
    for (size_t i = 0; i < n; i++) a[i] = (int32_t)(rnd() % (100 * seed));
}

void run(void) { knapsack_row(a, o, count, 37, 5); }
