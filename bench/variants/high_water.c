/* Like delta_decode: a running maximum of bytes. */
#include "kernel.h"

KERNEL void high_water(uint8_t *restrict marks, const uint8_t *restrict levels, int n) {
    uint8_t high = 0;
    for (int i = 0; i < n; i++) {
        if (levels[i] > high)
            high = levels[i];
        marks[i] = high;
    }
}

#include "harness.h"

static uint8_t *marks, *levels;

void setup(size_t n, uint64_t seed) {
    marks = guarded(n);
    levels = ARRAY(uint8_t, n, rnd() % (seed == 3 ? 256 : 1 + 256 * i / n));
}

void run(void) { high_water(marks, levels, (int)count); }
