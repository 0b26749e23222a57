/* Decode lengths that go on for as long as a byte is 255.
 * A relative of read_varints. */
#include "kernel.h"

KERNEL size_t read_lengths(uint16_t *restrict lengths, const uint8_t *restrict in, const uint8_t *end) {
    size_t n = 0;
    while (in < end) {
        unsigned length = *in;
        while (*in++ == 255 && in < end) length += *in;
        lengths[n++] = (uint16_t)length;
    }
    return n;
}

#include "harness.h"

static uint16_t *lengths;
static uint8_t *in;

void setup(size_t n, uint64_t seed) {
    in = ARRAY(uint8_t, n, (uint8_t)(rnd() % (seed == 1 ? 300 : seed) ? rnd() % 255 : 255));
    lengths = ARRAY(uint16_t, n, 0);
}

void run(void) { result = read_lengths(lengths, in, in + count); }
