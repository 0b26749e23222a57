// Like find_escape: a range-for search over vector<int>.
#include <vector>
#include "kernel.h"

KERNEL bool contains_id(const std::vector<int> &ids, int wanted) {
    for (int id : ids)
        if (id == wanted)
            return true;
    return false;
}

#include "harness.h"

static std::vector<int> *ids;

void setup(size_t n, uint64_t seed) {
    size_t stop = n % 5 == 2 ? n : stop_at(n);
    ids = VECTOR(int, n, i == stop ? -1 : rnd() >> 33);
}

void run(void) { result = contains_id(*ids, -1); }
