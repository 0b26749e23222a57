/* Like mark_errors: bytes that are seldom stored, into pages that were never touched. */
#include "kernel.h"

KERNEL void flag_changes(uint8_t *restrict flags, const uint8_t *before, const uint8_t *after, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (before[i] != after[i]) flags[i] = 1;
}

#include "harness.h"

static uint8_t *a, *b, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint8_t, n, 0), b = ARRAY(uint8_t, n, rnd() % seed), o = ARRAY(uint8_t, n, 0);
    forget_pages(o, n);
}

void run(void) { flag_changes(o, a, b, count); }
