/* XOR with a repeating key.
 * Risk (n = 4096): the key has 20 bytes, so the fast path pauses at each wrap. */
#include "kernel.h"

KERNEL void xor_key(uint8_t *restrict out, const uint8_t *in, size_t n, const uint8_t *key, size_t length) {
    size_t j = 0;
    for (size_t i = 0; i < n; i++) {
        out[i] = in[i] ^ key[j];
        if (++j == length) j = 0;
    }
}

#include "harness.h"

static uint8_t *a, *o, *key;
static size_t length;

void setup(size_t n, uint64_t seed) {
    length = seed == 1 ? 20 : seed == 2 ? 3 : 100;
    a = guarded(n), o = guarded(n), key = guarded(length);
    for (size_t i = 0; i < n; i++) a[i] = (uint8_t)rnd();
    for (size_t i = 0; i < length; i++) key[i] = (uint8_t)rnd();
}

void run(void) { xor_key(o, a, count, key, length); }
