/* Standard deviations from variances.
 * Hard: sqrtf sets errno for a negative argument, so the loop contains a call with a side effect. */
#include "kernel.h"

KERNEL void std_devs(float *restrict out, const float *restrict variance, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = sqrtf(variance[i]);
}

#include "harness.h"

static float *out, *variance;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(float, n, 7);
    variance = ARRAY(float, n, chance(0) ? -1.0f : 50.0f + 50.0f * rnd_float());
    if (seed > 1 && n) variance[rnd() % n] = seed == 2 ? -0.0f : -1.0f;
}

void run(void) {
    errno = 0;
    std_devs(out, variance, count);
    result = (uint64_t)errno;
}
