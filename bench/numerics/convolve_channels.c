/* A layer of a network over a signal with many channels. */
#include "kernel.h"

KERNEL void convolve_channels(float *out, const float *in, const float *weights, const float *bias, int channels, int length, int taps) {
    for (int o = 0; o < channels; o++)
        for (int t = 0; t < length; t++) {
            float sum = bias[o];
            for (int c = 0; c < channels; c++)
                for (int k = 0; k < taps; k++) sum += in[c * (length + taps) + t + k] * weights[(o * channels + c) * taps + k];
            out[o * length + t] = sum > 0 ? sum : 0;
        }
}

#include "harness.h"

static float *out, *in, *weights, *bias;
static int channels, taps;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    channels = 1 + side / 8, taps = seed == 1 ? 5 : 1 + rnd() % 4;
    in = ARRAY(float, channels * (side + taps), rnd_float()), bias = ARRAY(float, channels, rnd_float());
    weights = ARRAY(float, channels * channels * taps, rnd_float()), out = ARRAY(float, channels * side, 0);
}

void run(void) { convolve_channels(out, in, weights, bias, channels, side, taps); }
