// Like select_rows: std::copy_if over floats.
#include <algorithm>
#include "kernel.h"

KERNEL float *keep_positive(const float *first, const float *last, float *out) {
    return std::copy_if(first, last, out, [](float value) { return value > 0; });
}

#include "harness.h"

static float *values, *out;

void setup(size_t n, uint64_t seed) {
    size_t room = 0;
    values = ARRAY(float, n, chance(50) ? (room++, 2 + rnd_float()) : -fabsf(awkward_float()));
    out = seed == 3 ? values : ARRAY(float, room, 7);
}

void run(void) { result = keep_positive(values, values + count, out) - out; }
