/* Decode the base-128 integers in a buffer, and return how many are complete.
 * Hard: an inner loop moves the cursor, although nearly every value is one byte long. */
#include "kernel.h"

KERNEL size_t read_varints(uint32_t *restrict out, const uint8_t *restrict in, size_t bytes) {
    size_t count = 0, at = 0;
    while (at < bytes) {
        uint32_t byte = in[at++], value = byte & 127;
        for (unsigned shift = 7; byte & 128; shift += 7) {
            if (at == bytes || shift > 28) return count;
            byte = in[at++];
            value |= (byte & 127) << shift;
        }
        out[count++] = value;
    }
    return count;
}

#include "harness.h"

static uint32_t *out;
static uint8_t *in;

void setup(size_t n, uint64_t seed) {
    in = guarded(n);
    out = guarded(n * sizeof *out);
    for (size_t i = 0; i < n; i++) in[i] = (uint8_t)(rnd() % 128 + (rnd() % (seed == 1 ? 200 : seed == 2 ? 9 : 2) ? 0 : 128));
}

void run(void) { result = read_varints(out, in, count); }
