/* FIR filter with a run-time number of taps.
 * Hard: the inner sum must keep its order, so only the outer loop can be vectorized. */
#include "kernel.h"

KERNEL void fir_filter(float *restrict out, const float *restrict in, size_t n, const float *restrict taps, size_t ntaps) {
    for (size_t i = 0; i < n; i++) {
        float acc = 0.0f;
        for (size_t t = 0; t < ntaps; t++)
            acc += in[i + t] * taps[t];
        out[i] = acc;
    }
}

#include "harness.h"

static float *out, *in, *taps;
static size_t ntaps;

void setup(size_t n, uint64_t seed) {
    ntaps = seed == 1 ? 21 : rnd() % 12;
    out = ARRAY(float, n, 7);
    in = ARRAY(float, n && ntaps ? n + ntaps - 1 : 0, rnd_float());
    taps = ARRAY(float, ntaps, 0.1f * rnd_float());
}

void run(void) { fir_filter(out, in, count, taps, ntaps); }
