/* Like select_rows, reversed: packed values are expanded into the rows that have one. */
#include "kernel.h"

KERNEL void fill_present(int32_t *restrict column, const uint8_t *present, const int32_t *packed, size_t rows) {
    size_t next = 0;
    for (size_t row = 0; row < rows; row++)
        column[row] = present[row] ? packed[next++] : 0;
}

#include "harness.h"

static int32_t *column, *packed;
static uint8_t *present;

void setup(size_t n, uint64_t seed) {
    size_t values = 0;
    present = ARRAY(uint8_t, n, chance(seed == 3 ? 5 : 60) ? (values++, 1 + rnd() % 255) : 0);
    packed = ARRAY(int32_t, values, rnd());
    column = ARRAY(int32_t, n, 7);
}

void run(void) { fill_present(column, present, packed, count); }
