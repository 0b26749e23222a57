/* Fill a buffer from a multiplicative generator modulo 2^31 - 1.
 * Hard: each state is a product of the one before, reduced; k steps are one product with a known power. */
#include "kernel.h"

KERNEL uint32_t fill_minstd(uint32_t *out, size_t n, uint32_t state) {
    for (size_t i = 0; i < n; i++)
        out[i] = state = (uint32_t)((uint64_t)state * 48271 % 2147483647);
    return state;
}

#include "harness.h"

static uint32_t *out, start;

void setup(size_t n, uint64_t seed) {
    out = guarded(n * sizeof *out);
    start = seed == 1 ? 12345 : seed == 2 ? (uint32_t)rnd() : 2147483646u + (uint32_t)(n % 3);
}

void run(void) { result = fill_minstd(out, count, start); }
