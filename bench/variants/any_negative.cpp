// Like find_escape: std::any_of over floats.
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL bool any_negative(const std::vector<float> &weights) {
    return std::any_of(weights.begin(), weights.end(), [](float weight) { return weight < 0; });
}

#include "harness.h"

static std::vector<float> *weights;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    weights = VECTOR(float, n, i == stop ? (n % 5 == 2 ? -0.0f : -1.0f) : fabsf(awkward_float()));
}

void run(void) { result = any_negative(*weights); }
