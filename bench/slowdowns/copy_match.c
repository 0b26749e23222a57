/* Like echo_in_place: a copy from 5 or 40 bytes before, which stops at a marker. */
#include "kernel.h"

KERNEL size_t copy_match(uint8_t *out, const uint8_t *from, size_t n) {
    size_t i = 0;
    for (; i < n && from[i] != 255; i++) out[i] = from[i];
    return i;
}

#include "harness.h"

static uint8_t *a;
static size_t back;

void setup(size_t n, uint64_t seed) {
    back = seed == 1 ? 40 : 5;
    a = ARRAY(uint8_t, n + back, (uint8_t)(rnd() % 255));
}

void run(void) { result = copy_match(a + back, a, count); }
