/* The CRC-8 of a bus message, highest bit first.
 * A relative of crc32_bytes. */
#include "kernel.h"

KERNEL uint8_t crc8_frames(const uint8_t *bytes, int n) {
    uint8_t crc = 0xff;
    while (n-- > 0) {
        crc ^= *bytes++;
        for (int bit = 8; bit > 0; bit--)
            crc = (uint8_t)(crc & 0x80 ? crc << 1 ^ 0x31 : crc << 1);
    }
    return crc;
}

#include "harness.h"

static uint8_t *bytes;

void setup(size_t n, uint64_t seed) { bytes = ARRAY(uint8_t, n, (uint8_t)(seed == 2 ? 0 : rnd())); }

void run(void) { result = crc8_frames(bytes, (int)count); }
