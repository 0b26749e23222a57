/* Add a delayed copy of a signal, until a bad sample.
 * Risk (n = 4096): the output is 48 bytes ahead of an input, so the overlap test always fails. */
#include "kernel.h"

KERNEL size_t echo_in_place(uint8_t *out, const uint8_t *delayed, const uint8_t *in, size_t n) {
    size_t loud = 0;
    for (size_t i = 0; i < n; i++) {
        out[i] = (uint8_t)(in[i] + (delayed[i] >> 1));
        loud += in[i] > 200;
    }
    return loud;
}

#include "harness.h"

static uint8_t *a, *o;
static size_t delay;

void setup(size_t n, uint64_t seed) {
    delay = seed == 1 ? 48 : seed == 2 ? 1 : 200;
    a = guarded(n), o = guarded(n + delay);
    for (size_t i = 0; i < n; i++) a[i] = (uint8_t)rnd();
}

void run(void) { result = echo_in_place(o + delay, o, a, count); }
