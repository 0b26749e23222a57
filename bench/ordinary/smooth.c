/* Three-point stencil. */
#include "kernel.h"

KERNEL void smooth(float *restrict out, const float *restrict in, size_t n) {
    for (size_t i = 1; i + 1 < n; i++)
        out[i] = 0.25f * in[i - 1] + 0.5f * in[i] + 0.25f * in[i + 1];
}

#include "harness.h"

static float *out, *in;

void setup(size_t n, uint64_t seed) {
    out = ARRAY(float, n, 7);
    in = ARRAY(float, n, awkward_float());
}

void run(void) { smooth(out, in, count); }
