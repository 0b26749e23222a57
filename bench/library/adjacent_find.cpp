/* `std::adjacent_find`. */
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL long adjacent_find(std::vector<short> &v) {
    return std::adjacent_find(v.begin(), v.end()) - v.begin();
}

#include "harness.h"

static std::vector<short> *values;

void setup(size_t n, uint64_t seed) { values = VECTOR(short, n, (short)(seed == 1 ? i : rnd() % 40)); }

void run(void) { result = (uint64_t)adjacent_find(*values); }
