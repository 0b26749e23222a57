/* Like to_pcm16: the saturating cast spelled as tests. */
#include "kernel.h"

static int8_t saturate(float value) {
    if (isnan(value))
        return 0;
    if (value >= 127.0f)
        return 127;
    if (value <= -128.0f)
        return -128;
    return (int8_t)value;
}

KERNEL void quantize(int8_t *restrict out, const float *restrict weights, size_t n, float scale) {
    for (size_t i = 0; i < n; i++)
        out[i] = saturate(weights[i] * scale);
}

#include "harness.h"

static int8_t *out;
static float *weights;

void setup(size_t n, uint64_t seed) {
    out = guarded(n);
    weights = ARRAY(float, n, awkward_float());
}

void run(void) { quantize(out, weights, count, 140.0f); }
