/* `std::max_element` on floats. */
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL long max_element(std::vector<float> &v) {
    return std::max_element(v.begin(), v.end()) - v.begin();
}

#include "harness.h"

static std::vector<float> *values;

void setup(size_t n, uint64_t seed) { values = VECTOR(float, n, seed == 1 ? rnd_float() : awkward_float()); }

void run(void) { result = (uint64_t)max_element(*values); }
