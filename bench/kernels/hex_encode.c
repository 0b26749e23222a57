/* Write bytes as hexadecimal digits.
 * Hard: the 16-entry table is read one lane at a time, where one byte shuffle would do. */
#include "kernel.h"

KERNEL void hex_encode(char *restrict out, const uint8_t *restrict bytes, size_t n) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < n; i++) {
        out[2 * i] = digits[bytes[i] >> 4];
        out[2 * i + 1] = digits[bytes[i] & 15];
    }
}

#include "harness.h"

static char *out;
static uint8_t *bytes;

void setup(size_t n, uint64_t seed) {
    out = guarded(2 * n);
    bytes = ARRAY(uint8_t, n, rnd());
}

void run(void) { hex_encode(out, bytes, count); }
