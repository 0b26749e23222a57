/* Map each byte through the caller's table.
 * Risk (AVX2, n = 4096): the table crosses a page, so the entry test fails and a rolled scalar loop does all the work. */
#include "kernel.h"

KERNEL void translate(uint8_t *restrict out, const uint8_t *in, size_t n, const uint8_t *table) {
    for (size_t i = 0; i < n; i++) out[i] = table[in[i]];
}

#include "harness.h"

static uint8_t *a, *o, *t;

void setup(size_t n, uint64_t seed) {
    a = guarded(n), o = guarded(n), t = guarded(seed == 1 ? 4096 + 100 : 256);
    for (size_t i = 0; i < n; i++) a[i] = (uint8_t)rnd();
    for (int i = 0; i < 256; i++) t[i] = (uint8_t)rnd();
}

void run(void) { translate(o, a, count, t); }
