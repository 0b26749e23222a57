/* Like translate: bytes through a table in place, which crosses a page. */
#include "kernel.h"

KERNEL void fold_case(uint8_t *text, size_t n, const uint8_t *restrict table) {
    for (size_t i = 0; i < n; i++) text[i] = table[text[i] & 127];
}

#include "harness.h"

static uint8_t *a, *table;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint8_t, n, (uint8_t)rnd()), table = ARRAY(uint8_t, 4096 + 50, (uint8_t)rnd());
}

void run(void) { fold_case(a, count, table); }
