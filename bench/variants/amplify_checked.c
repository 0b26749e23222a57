/* Like add_columns: a checked 16-bit product that returns where it overflowed. */
#include "kernel.h"

KERNEL size_t amplify_checked(int16_t *out, const int16_t *in, size_t n, int16_t gain) {
    for (size_t i = 0; i < n; i++) {
        int16_t product;
        if (__builtin_mul_overflow(in[i], gain, &product))
            return i;
        out[i] = product;
    }
    return n;
}

#include "harness.h"

static int16_t *out, *in;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    in = ARRAY(int16_t, n, i == stop ? (n & 1 ? 8192 : -8193) : (int16_t)rnd() >> 2);
    out = seed == 3 ? in : ARRAY(int16_t, n, 7);
}

void run(void) { result = amplify_checked(out, in, count, 4); }
