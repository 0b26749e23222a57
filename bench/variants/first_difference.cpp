// Like match_length: std::mismatch over 32-bit words.
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL size_t first_difference(const std::vector<uint32_t> &before, const std::vector<uint32_t> &after) {
    return std::mismatch(before.begin(), before.end(), after.begin()).first - before.begin();
}

#include "harness.h"

static std::vector<uint32_t> *before, *after;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    before = VECTOR(uint32_t, n, rnd());
    after = VECTOR(uint32_t, n, (*before)[i] ^ (i == stop ? 1u << rnd() % 32 : 0));
}

void run(void) { result = first_difference(*before, *after); }
