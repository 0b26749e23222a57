/* `std::minmax_element`. */
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL long minmax_element(std::vector<int> &v) {
    auto [least, greatest] = std::minmax_element(v.begin(), v.end());
    return (least - v.begin()) * 100003 + (greatest - v.begin());
}

#include "harness.h"

static std::vector<int> *values;

void setup(size_t n, uint64_t seed) { values = VECTOR(int, n, (int)(rnd() % (seed == 1 ? 100000 : 3))); }

void run(void) { result = (uint64_t)minmax_element(*values); }
