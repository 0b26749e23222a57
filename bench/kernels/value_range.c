/* Smallest and largest value of a float column, skipping NaN.
 * Hard: compare-and-keep is order-sensitive (the first of +0 and -0 stays), so it is no plain min/max. */
#include "kernel.h"

KERNEL void value_range(const float *values, size_t n, float range[2]) {
    float lo = INFINITY, hi = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        if (values[i] < lo)
            lo = values[i];
        if (values[i] > hi)
            hi = values[i];
    }
    range[0] = lo;
    range[1] = hi;
}

#include "harness.h"

static float *values, *range;

void setup(size_t n, uint64_t seed) {
    values = ARRAY(float, n, 100.0f * awkward_float());
    range = ARRAY(float, 2, 7);
}

void run(void) { value_range(values, count, range); }
