/* Float dot product that may be reassociated. The data are small integers, so every order gives the same sum.
 * Flags: -ffast-math */
#include "kernel.h"

KERNEL float dot_fast(const float *x, const float *y, size_t n) {
    float dot = 0.0f;
    for (size_t i = 0; i < n; i++)
        dot += x[i] * y[i];
    return dot;
}

#include "harness.h"

static float *x, *y;

void setup(size_t n, uint64_t seed) {
    x = ARRAY(float, n, 1 + rnd() % 8);
    y = ARRAY(float, n, 1 + rnd() % 8);
}

void run(void) { result = bits_of(dot_fast(x, y, count)); }
