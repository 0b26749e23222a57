/* Like ring_read: a position that is reset when it reaches the capacity. */
#include "kernel.h"

KERNEL size_t ring_write(int16_t *restrict ring, size_t capacity, size_t at, const int16_t *restrict in, size_t n) {
    for (size_t i = 0; i < n; i++) {
        ring[at] = in[i];
        if (++at == capacity)
            at = 0;
    }
    return at;
}

#include "harness.h"

static int16_t *ring, *in;
static size_t capacity, at;

void setup(size_t n, uint64_t seed) {
    capacity = seed == 1 ? 1500 : 1 + rnd() % 90;
    at = seed == 1 ? 700 : rnd() % capacity;
    ring = ARRAY(int16_t, capacity, 7);
    in = ARRAY(int16_t, n, rnd());
}

void run(void) { result = ring_write(ring, capacity, at, in, count); }
