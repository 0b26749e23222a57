/* Count newline bytes.
 * Hard: the 64-bit counter sets the vector width, so only four bytes fill a register. */
#include "kernel.h"

KERNEL size_t count_lines(const uint8_t *bytes, size_t n) {
    size_t lines = 0;
    for (size_t i = 0; i < n; i++)
        if (bytes[i] == '\n')
            lines++;
    return lines;
}

#include "harness.h"

static uint8_t *bytes;

void setup(size_t n, uint64_t seed) {
    bytes = ARRAY(uint8_t, n, seed == 2 ? rnd() : seed == 3 || chance(3) ? '\n' : 32 + rnd() % 95);
}

void run(void) { result = count_lines(bytes, count); }
