/* Fletcher-style checksum: a sum and a sum of sums.
 * Hard: the second sum reads every partial value of the first. */
#include "kernel.h"

KERNEL uint64_t block_checksum(const uint8_t *bytes, size_t n) {
    uint32_t low = 1, high = 0;
    while (n--) {
        low += *bytes++;
        high += low;
    }
    return (uint64_t)high << 32 | low;
}

#include "harness.h"

static uint8_t *bytes;

void setup(size_t n, uint64_t seed) {
    bytes = ARRAY(uint8_t, n, seed == 3 ? 255 : rnd());
}

void run(void) { result = block_checksum(bytes, count); }
