/* Like total_size: a 64-bit sum that tests for wrapping by comparison. */
#include "kernel.h"

KERNEL bool sum_lengths(const uint64_t *lengths, size_t n, uint64_t *out) {
    uint64_t total = 0;
    for (size_t i = 0; i < n; i++) {
        if (total + lengths[i] < total)
            return false;
        total += lengths[i];
    }
    *out = total;
    return true;
}

#include "harness.h"

static uint64_t *lengths, *total;

void setup(size_t n, uint64_t seed) {
    lengths = ARRAY(uint64_t, n, seed == 1 ? rnd() >> 40 : seed == 2 ? rnd() / n * 2 : rnd());
    total = guarded(sizeof *total);
}

void run(void) { result = sum_lengths(lengths, count, total); }
