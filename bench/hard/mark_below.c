/* Set bit i of a bitmap where value i is below a limit; other bits stay.
 * Hard: eight iterations in a row update the same byte, which is really one compare and one move-mask. */
#include "kernel.h"

KERNEL void mark_below(uint8_t *restrict bits, const int32_t *values, size_t n, int32_t limit) {
    for (size_t i = 0; i < n; i++)
        bits[i / 8] |= (uint8_t)((values[i] < limit) << i % 8);
}

#include "harness.h"

static uint8_t *bits;
static int32_t *values, limit;

void setup(size_t n, uint64_t seed) {
    bits = guarded((n + 7) / 8);
    values = guarded(n * sizeof *values);
    limit = seed == 1 ? 300 : seed == 2 ? 0 : INT32_MAX;
    for (size_t i = 0; i < n; i++) values[i] = seed == 1 ? (int32_t)(rnd() % 1000) : seed == 2 ? (int32_t)(rnd() % 3) - 1 : INT32_MAX - (int32_t)(rnd() % 2);
    for (size_t i = 0; i < (n + 7) / 8; i++) bits[i] = (uint8_t)(seed == 1 ? 0 : rnd() & rnd());
}

void run(void) { mark_below(bits, values, count, limit); }
