/* Like loudest: the least of doubles by fmin, where negative zeros are common. */
#include "kernel.h"

KERNEL double quietest(const double *x, size_t n) {
    double least = INFINITY;
    for (size_t i = 0; i < n; i++) least = fmin(least, x[i]);
    return least;
}

#include "harness.h"

static double *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(double, n, rnd() % 7 ? rnd_float() : -0.0);
}

void run(void) { result = count ? (uint64_t)(int64_t)(quietest(a, count) * 1e6) : 0; }
