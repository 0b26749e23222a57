/* Read scaled samples out of a power-of-two ring buffer.
 * Hard: the masked 32-bit index is contiguous only between wraps. */
#include "kernel.h"

KERNEL void ring_read(float *restrict out, const float *restrict ring, uint32_t mask, uint32_t head, uint32_t n, float gain) {
    for (uint32_t i = 0; i < n; i++)
        out[i] = gain * ring[(head + i) & mask];
}

#include "harness.h"

static float *out, *ring;
static uint32_t mask, head;

void setup(size_t n, uint64_t seed) {
    size_t slots = seed == 1 ? 2048 : (size_t)1 << rnd() % 8;
    out = ARRAY(float, n, 7);
    ring = ARRAY(float, slots, rnd_float());
    mask = (uint32_t)slots - 1;
    if (seed == 3 && n % 3 == 0) mask &= ~2u; /* not a run of low bits */
    head = seed == 1 ? 1234 : UINT32_MAX - (uint32_t)(rnd() % 50);
}

void run(void) { ring_read(out, ring, mask, head, (uint32_t)count, 0.8f); }
