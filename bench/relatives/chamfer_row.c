/* The forward pass of a distance transform over one row.
 * A relative of edit_row. */
#include "kernel.h"

KERNEL void chamfer_row(uint16_t *row, const uint16_t *above, const uint8_t *is_set, int width) {
    for (int x = 1; x < width - 1; x++) {
        int d = row[x - 1] + 3;
        if (above[x] + 3 < d) d = above[x] + 3;
        if (above[x - 1] + 4 < d) d = above[x - 1] + 4;
        if (above[x + 1] + 4 < d) d = above[x + 1] + 4;
        row[x] = is_set[x] ? 0 : (uint16_t)d;
    }
}

#include "harness.h"

static uint16_t *row, *above;
static uint8_t *is_set;

void setup(size_t n, uint64_t seed) {
    above = ARRAY(uint16_t, n, (uint16_t)(seed == 2 ? 65535 - rnd() % 9 : rnd() % 200));
    row = seed == 3 ? above : ARRAY(uint16_t, n, above[i]);
    is_set = ARRAY(uint8_t, n, chance(5));
}

void run(void) { chamfer_row(row, above, is_set, (int)count); }
