/* Copy an array backwards. */
#include "kernel.h"

KERNEL void reverse_copy(uint32_t *restrict to, const uint32_t *restrict from, size_t n) {
    for (size_t i = 0; i < n; i++)
        to[i] = from[n - 1 - i];
}

#include "harness.h"

static uint32_t *to, *from;

void setup(size_t n, uint64_t seed) {
    to = guarded(n * sizeof *to);
    from = ARRAY(uint32_t, n, rnd());
}

void run(void) { reverse_copy(to, from, count); }
