/* Unpack n values of `width` bits (1 to 24) from a little-endian bit stream that has 3 bytes of padding.
 * Hard: the address is (i * width) / 8, which is no induction, although eight values always span `width` bytes. */
#include <string.h>
#include "kernel.h"

KERNEL void unpack_bits(uint32_t *restrict out, const uint8_t *restrict packed, size_t n, unsigned width) {
    uint32_t mask = (1u << width) - 1;
    for (size_t i = 0; i < n; i++) {
        size_t bit = i * width;
        uint32_t word;
        memcpy(&word, packed + bit / 8, sizeof word);
        out[i] = word >> bit % 8 & mask;
    }
}

#include "harness.h"

static uint32_t *out;
static uint8_t *packed;
static unsigned width;

void setup(size_t n, uint64_t seed) {
    width = seed == 1 ? 11 : seed == 2 ? 1 + (unsigned)(rnd() % 24) : n % 2 ? 1 : 24;
    size_t bytes = (n * width + 7) / 8 + 3;
    packed = guarded(bytes);
    out = guarded(n * sizeof *out);
    for (size_t i = 0; i < bytes; i++) packed[i] = (uint8_t)rnd();
}

void run(void) { unpack_bits(out, packed, count, width); }
