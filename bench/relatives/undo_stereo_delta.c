/* Restore two interleaved channels from their differences.
 * A relative of undo_left_filter. */
#include "kernel.h"

KERNEL void undo_stereo_delta(int16_t *out, const int16_t *deltas, size_t n) {
    for (size_t i = 2; i < n; i++)
        out[i] = (int16_t)(out[i - 2] + deltas[i]);
}

#include "harness.h"

static int16_t *out, *deltas;

void setup(size_t n, uint64_t seed) {
    deltas = ARRAY(int16_t, n, (int16_t)(seed == 1 ? rnd() % 99 - 49 : rnd()));
    out = seed == 3 ? deltas : ARRAY(int16_t, n, 7);
}

void run(void) { undo_stereo_delta(out, deltas, count); }
