/* Like loudest: square roots that set errno for half of the data. */
#include "kernel.h"

KERNEL void roots_of_signed(float *restrict out, const float *x, size_t n) {
    for (size_t i = 0; i < n; i++) {
        float root = sqrtf(x[i]);
        out[i] = root > 0 ? root : 0;
    }
}

#include "harness.h"

static float *a, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(float, n, rnd_float()), o = ARRAY(float, n, 0);
}

void run(void) { roots_of_signed(o, a, count); }
