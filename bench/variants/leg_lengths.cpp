// Like std_devs: std::sqrt on doubles, whose argument may be negative.
#include <cmath>
#include "kernel.h"

KERNEL void leg_lengths(double *leg, const double *hypotenuse, const double *other, size_t n) {
    for (size_t i = 0; i != n; ++i)
        leg[i] = std::sqrt(hypotenuse[i] * hypotenuse[i] - other[i] * other[i]);
}

#include "harness.h"

static double *leg, *hypotenuse, *other;

void setup(size_t n, uint64_t seed) {
    hypotenuse = ARRAY(double, n, chance(seed - 1) ? 0 : 2 + rnd_float());
    other = ARRAY(double, n, rnd_float());
    leg = seed == 3 ? other : ARRAY(double, n, 7);
}

void run(void) {
    errno = 0;
    leg_lengths(leg, hypotenuse, other, count);
    result = errno;
}
