/* Undo a row filter on 4-byte pixels: add to each byte the byte one pixel to its left.
 * Hard: a dependence at distance 4 through memory, which is four interleaved prefix sums. */
#include "kernel.h"

KERNEL void undo_left_filter(uint8_t *row, size_t bytes) {
    for (size_t i = 4; i < bytes; i++)
        row[i] = (uint8_t)(row[i] + row[i - 4]);
}

#include "harness.h"

static uint8_t *row;
static size_t length;

void setup(size_t n, uint64_t seed) {
    length = seed == 3 ? 4 * n : n;
    row = guarded(length);
    for (size_t i = 0; i < length; i++) row[i] = (uint8_t)(seed == 1 ? rnd() % 7 - 3 : rnd());
}

void run(void) { undo_left_filter(row, length); }
