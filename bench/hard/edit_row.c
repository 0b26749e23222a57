/* One row of the edit-distance table, from the row above.
 * Hard: each cell needs its left neighbour, as min(left + 1, other), which is a prefix minimum with a slope. */
#include "kernel.h"

static inline int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }

KERNEL void edit_row(int32_t *restrict row, const int32_t *restrict above, const uint8_t *restrict text, size_t n, uint8_t letter) {
    row[0] = above[0] + 1;
    for (size_t j = 1; j <= n; j++)
        row[j] = least(least(above[j] + 1, above[j - 1] + (text[j - 1] != letter)), row[j - 1] + 1);
}

#include "harness.h"

static int32_t *row, *above;
static uint8_t *text;

void setup(size_t n, uint64_t seed) {
    row = guarded((n + 1) * sizeof *row);
    above = guarded((n + 1) * sizeof *above);
    text = guarded(n);
    for (size_t i = 0; i < n; i++) text[i] = (uint8_t)"ACGT"[rnd() % 4];
    for (size_t i = 0; i <= n; i++)
        above[i] = seed == 1 ? (i ? above[i - 1] + (int32_t)(rnd() % 3) - 1 : 500) : seed == 2 ? (int32_t)(rnd() % 60) - 30 : INT32_MAX - 2 - (int32_t)(rnd() % 20);
}

void run(void) { edit_row(row, above, text, count, 'G'); }
