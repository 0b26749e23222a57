/* Like swap_red_blue: each step takes the lesser of a whole unit and what is left. */
#include "kernel.h"

KERNEL int swap_byte_pairs(uint8_t *bytes, size_t left) {
    while (left > 0) {
        size_t take = left < 2 ? left : 2;
        if (take < 2)
            return -1;
        uint8_t first = bytes[0];
        bytes[0] = bytes[1] & 0x7F;
        bytes[1] = first;
        bytes += take;
        left -= take;
    }
    return 0;
}

#include "harness.h"

static uint8_t *bytes;
static size_t length;

void setup(size_t n, uint64_t seed) {
    length = 2 * n + (seed == 3);
    bytes = ARRAY(uint8_t, length, rnd());
}

void run(void) { result = (uint64_t)swap_byte_pairs(bytes, length); }
