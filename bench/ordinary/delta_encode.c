/* Differences between neighbours, with the previous value carried round the loop. */
#include "kernel.h"

KERNEL void delta_encode(uint32_t *restrict deltas, const uint32_t *restrict values, size_t n, uint32_t previous) {
    for (size_t i = 0; i < n; i++) {
        deltas[i] = values[i] - previous;
        previous = values[i];
    }
}

#include "harness.h"

static uint32_t *deltas, *values;

void setup(size_t n, uint64_t seed) {
    deltas = guarded(n * sizeof *deltas);
    values = ARRAY(uint32_t, n, rnd());
}

void run(void) { delta_encode(deltas, values, count, 9); }
