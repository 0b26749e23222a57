/* CRC-32 of a buffer, a bit at a time.
 * Hard: each step needs the one before, although the steps are linear over GF(2) and so compose. */
#include "kernel.h"

KERNEL uint32_t crc32_bytes(uint32_t crc, const uint8_t *bytes, size_t n) {
    crc = ~crc;
    for (size_t i = 0; i < n; i++) {
        crc ^= bytes[i];
        for (int k = 0; k < 8; k++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320u : crc >> 1;
    }
    return ~crc;
}

#include "harness.h"

static uint8_t *bytes;
static size_t length;
static uint32_t start;

void setup(size_t n, uint64_t seed) {
    length = seed == 3 ? 5 * n : n;
    start = seed == 1 ? 0 : (uint32_t)rnd();
    bytes = guarded(length);
    for (size_t i = 0; i < length; i++) bytes[i] = (uint8_t)(seed == 2 ? n % 2 * 255 : rnd());
}

void run(void) { result = crc32_bytes(start, bytes, length); }
