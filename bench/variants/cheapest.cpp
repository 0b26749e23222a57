// Like peak_bin: std::min_element, which carries an iterator.
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL ptrdiff_t cheapest(const std::vector<int> &costs) {
    return std::min_element(costs.begin(), costs.end()) - costs.begin();
}

#include "harness.h"

static std::vector<int> *costs;

void setup(size_t n, uint64_t seed) {
    costs = VECTOR(int, n, chance(0) ? -i : seed == 1 ? rnd() >> 33 : seed == 2 ? rnd() % 5 - 2 : INT32_MAX);
}

void run(void) { result = cheapest(*costs); }
