/* Mandelbrot iteration count for each point.
 * Hard: the inner loop runs a different number of times for each point. */
#include "kernel.h"

KERNEL void escape_time(int32_t *restrict steps, const float *restrict cx, const float *restrict cy, size_t n, int32_t limit) {
    for (size_t i = 0; i < n; i++) {
        float x = 0.0f, y = 0.0f;
        int32_t k = 0;
        while (k < limit && x * x + y * y <= 4.0f) {
            float t = x * x - y * y + cx[i];
            y = 2.0f * x * y + cy[i];
            x = t;
            k++;
        }
        steps[i] = k;
    }
}

#include "harness.h"

static int32_t *steps, limit;
static float *cx, *cy;

void setup(size_t n, uint64_t seed) {
    steps = ARRAY(int32_t, n, -1);
    cx = ARRAY(float, n, seed == 1 ? -2.0f + (float)(i % 64) * 0.041f : 2.0f * rnd_float());
    cy = ARRAY(float, n, seed == 1 ? -1.21f + (float)(i / 64) * 0.038f : rnd_float());
    limit = seed == 3 ? (int32_t)(rnd() % 4) : 64;
}

void run(void) { escape_time(steps, cx, cy, count, limit); }
