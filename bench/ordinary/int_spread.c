/* Distance between the least and the greatest integer. */
#include "kernel.h"

KERNEL int64_t int_spread(const int32_t *values, size_t n) {
    int32_t least = INT32_MAX, greatest = INT32_MIN;
    for (size_t i = 0; i < n; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    return (int64_t)greatest - least;
}

#include "harness.h"

static int32_t *values;

void setup(size_t n, uint64_t seed) {
    values = ARRAY(int32_t, n, seed == 3 ? INT32_MIN : (int32_t)rnd());
}

void run(void) { result = (uint64_t)int_spread(values, count); }
