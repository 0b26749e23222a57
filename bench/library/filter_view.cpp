/* A sum over `std::views::filter`.
 * Flags: -std=c++20 */
#include <ranges>
#include <vector>
#include "kernel.h"

KERNEL long filter_view(std::vector<int> &v) {
    long sum = 0;
    for (int x : v | std::views::filter([](int x) { return x > 0; })) sum += x;
    return sum;
}

#include "harness.h"

static std::vector<int> *values;

void setup(size_t n, uint64_t seed) { values = VECTOR(int, n, chance(50) ? (int)(rnd() % 1000) : -(int)seed); }

void run(void) { result = (uint64_t)filter_view(*values); }
