/* The samples that lie outside a band.
 * A relative of keep_recent. */
#include <algorithm>
#include <iterator>
#include <vector>
#include "kernel.h"

KERNEL void keep_outliers(std::vector<float> &outliers, const std::vector<float> &samples, float limit) {
    outliers.clear();
    std::copy_if(samples.begin(), samples.end(), std::back_inserter(outliers), [=](float x) { return x > limit || x < -limit; });
}

#include "harness.h"

static std::vector<float> *outliers, *samples;

void setup(size_t n, uint64_t seed) {
    samples = VECTOR(float, n, chance(40) ? 3 + awkward_float() : rnd_float());
    outliers = VECTOR(float, seed == 2 ? n / 8 : n, 0);
}

void run(void) {
    keep_outliers(*outliers, *samples, 1.5f);
    result = outliers->size();
}
