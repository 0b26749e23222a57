/* Undo the Paeth filter on a row of 4-byte pixels.
 * Hard: each pixel needs the one before, so only its four channels can share a register. */
#include <stdlib.h>
#include "kernel.h"

KERNEL void undo_paeth(uint8_t *restrict row, const uint8_t *restrict above, size_t pixels) {
    for (size_t x = 1; x < pixels; x++)
        for (size_t k = 0; k < 4; k++) {
            int left = row[4 * x + k - 4], up = above[4 * x + k], corner = above[4 * x + k - 4];
            int dl = abs(up - corner), du = abs(left - corner), dc = abs(left + up - 2 * corner);
            int guess = dl <= du && dl <= dc ? left : du <= dc ? up : corner;
            row[4 * x + k] = (uint8_t)(row[4 * x + k] + guess);
        }
}

#include "harness.h"

static uint8_t *row, *above;

void setup(size_t n, uint64_t seed) {
    row = guarded(4 * n);
    above = guarded(4 * n);
    for (size_t i = 0; i < 4 * n; i++) {
        row[i] = (uint8_t)(seed == 2 ? rnd() : rnd() % 7 - 3);
        above[i] = (uint8_t)(seed == 1 ? 100 + rnd() % 30 : seed == 2 ? rnd() : rnd() % 2);
    }
}

void run(void) { undo_paeth(row, above, count); }
