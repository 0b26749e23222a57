/* Like echo_in_place: a running total that is stored 9 elements ahead of where it is read. */
#include "kernel.h"

KERNEL void feed_back(uint32_t *out, const uint32_t *in, size_t n) {
    uint32_t total = 0;
    for (size_t i = 0; i < n; i++) out[i] = total += in[i];
}

#include "harness.h"

static uint32_t *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint32_t, n + 9, (uint32_t)rnd());
}

void run(void) { feed_back(a + 9, a, count); }
