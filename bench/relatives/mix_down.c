/* Average the channels of each frame of audio.
 * A relative of split_streams. */
#include "kernel.h"

KERNEL void mix_down(int16_t *mono, const int16_t *frames, int n, int channels) {
    for (int i = 0; i < n; i++) {
        int sum = 0;
        for (int c = 0; c < channels; c++)
            sum += frames[i * channels + c];
        mono[i] = (int16_t)(sum / channels);
    }
}

#include "harness.h"

static int16_t *mono, *frames;
static int channels;

void setup(size_t n, uint64_t seed) {
    channels = seed == 2 ? 1 + (int)(rnd() % 9) : 2;
    frames = ARRAY(int16_t, n * (size_t)channels, (int16_t)rnd());
    mono = seed == 3 ? frames : ARRAY(int16_t, n, 0);
}

void run(void) { mix_down(mono, frames, (int)count, channels); }
