/* Selection vector: the row numbers whose key lies in [lo, hi).
 * Hard: the output position advances conditionally, and nothing past the last kept row may be written. */
#include "kernel.h"

KERNEL size_t select_rows(uint32_t *restrict rows, const int32_t *restrict keys, uint32_t n, int32_t lo, int32_t hi) {
    size_t kept = 0;
    for (uint32_t r = 0; r < n; r++)
        if (keys[r] >= lo && keys[r] < hi)
            rows[kept++] = r;
    return kept;
}

#include "harness.h"

static uint32_t *rows;
static int32_t *keys;

void setup(size_t n, uint64_t seed) {
    size_t room = 0;
    keys = ARRAY(int32_t, n, chance(seed == 1 ? 50 : seed == 2 ? 5 : 100) ? (room++, 250 + rnd() % 500) : (750 + rnd() % 500) % 1000);
    rows = guarded(room * sizeof *rows); /* no slack after the kept rows */
}

void run(void) { result = select_rows(rows, keys, (uint32_t)count, 250, 750); }
