/* Self-organizing list: find the symbol, then move it halfway to the front.
 * Risk (n = 1000): the vector search loads bytes that scalar stores have just written.
 * Checked up to: 4096 */
#include "kernel.h"

KERNEL void move_to_front(uint8_t *out, const uint8_t *in, size_t n, uint8_t *table) {
    for (size_t i = 0; i < n; i++) {
        uint8_t c = in[i];
        size_t j = 0;
        while (table[j] != c) j++;
        out[i] = (uint8_t)j;
        table[j] = table[j / 2];
        table[j / 2] = c;
    }
}

#include "harness.h"

static uint8_t *a, *o, *t;

void setup(size_t n, uint64_t seed) {
    a = guarded(n), o = guarded(n), t = guarded(256);
    for (size_t i = 0; i < n; i++) a[i] = (uint8_t)(rnd() % (seed == 1 ? 20 : 256));
}

void run(void) {
    for (int i = 0; i < 256; i++) t[i] = (uint8_t)i;
    move_to_front(o, a, count, t);
}
