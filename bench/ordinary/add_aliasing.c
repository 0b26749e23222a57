/* Add two arrays through pointers that may overlap. */
#include "kernel.h"

KERNEL void add_aliasing(uint32_t *out, const uint32_t *a, const uint32_t *b, int n) {
    for (int i = 0; i < n; i++)
        out[i] = a[i] + b[i];
}

#include "harness.h"

static uint32_t *out, *a, *b;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint32_t, n + 40, rnd());
    b = ARRAY(uint32_t, n, rnd());
    out = seed == 1 ? ARRAY(uint32_t, n, 0) : a + rnd() % 41;
    if (seed == 3) a += 20;
}

void run(void) { add_aliasing(out, a, b, (int)count); }
