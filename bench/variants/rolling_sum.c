/* Like block_checksum: two 16-bit sums over signed bytes. */
#include "kernel.h"

KERNEL uint32_t rolling_sum(const int8_t *block, int length) {
    uint16_t a = 0, b = 0;
    for (int i = 0; i < length; i++) {
        a += block[i] + 31;
        b += a;
    }
    return a | (uint32_t)b << 16;
}

#include "harness.h"

static int8_t *block;

void setup(size_t n, uint64_t seed) {
    block = ARRAY(int8_t, n, seed == 3 ? INT8_MIN : (int8_t)rnd());
}

void run(void) { result = rolling_sum(block, (int)count); }
