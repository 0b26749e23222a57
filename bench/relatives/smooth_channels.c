/* A one-pole filter with a limit on each of eight interleaved channels.
 * A relative of undo_paeth. */
#include "kernel.h"

KERNEL void smooth_channels(float *restrict out, const float *restrict in, size_t frames, float pole) {
    for (size_t i = 8; i < 8 * frames; i++) {
        float y = out[i - 8] * pole + in[i] * (1 - pole);
        out[i] = y > 0.3f ? 0.3f : y < -0.3f ? -0.3f : y;
    }
}

#include "harness.h"

static float *out, *in;
static size_t frames;

void setup(size_t n, uint64_t seed) {
    frames = seed == 1 ? n / 8 : n;
    in = ARRAY(float, 8 * frames, rnd_float()), out = ARRAY(float, 8 * frames, rnd_float());
}

void run(void) { smooth_channels(out, in, frames, 0.75f); }
