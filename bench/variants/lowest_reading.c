/* Like value_range: a conditional expression on doubles that starts from the first element. */
#include "kernel.h"

KERNEL double lowest_reading(const double *readings, int n) {
    double lowest = readings[0];
    for (int i = 1; i < n; i++)
        lowest = readings[i] < lowest ? readings[i] : lowest;
    return lowest;
}

#include "harness.h"

static double *readings;

void setup(size_t n, uint64_t seed) {
    readings = ARRAY(double, n ? n : 1, awkward_float());
}

void run(void) { result = bits_of(lowest_reading(readings, (int)count)); }
