/* Copy a slice of a column, with a default in each row whose bit in the validity bitmap is clear.
 * Hard: row i reads bit (first + i) % 8 of byte (first + i) / 8; the mask needs one load and a spread, not a load for each lane. */
#include "kernel.h"

KERNEL void fill_nulls(int32_t *restrict out, const int32_t *values, const uint8_t *valid, size_t first, size_t n, int32_t fallback) {
    for (size_t i = 0; i < n; i++) {
        size_t row = first + i;
        int32_t value = values[row];
        out[i] = valid[row / 8] >> row % 8 & 1 ? value : fallback;
    }
}

#include "harness.h"

static int32_t *out, *values;
static uint8_t *valid;
static size_t first;

void setup(size_t n, uint64_t seed) {
    first = seed == 1 ? 0 : rnd() % 20;
    size_t rows = first + n;
    out = guarded(n * sizeof *out);
    values = guarded(rows * sizeof *values);
    valid = guarded((rows + 7) / 8);
    for (size_t i = 0; i < rows; i++) values[i] = (int32_t)rnd();
    for (size_t i = 0; i < (rows + 7) / 8; i++) valid[i] = (uint8_t)(seed == 1 ? rnd() | rnd() | rnd() : seed == 2 ? rnd() : n % 2 ? 0 : 255);
}

void run(void) { fill_nulls(out, values, valid, first, count, -7); }
