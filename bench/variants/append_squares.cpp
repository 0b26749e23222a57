// Like widen_samples: push_back.
#include <vector>
#include "kernel.h"

KERNEL void append_squares(std::vector<int> &squares, const std::vector<short> &values) {
    for (short value : values)
        squares.push_back(value * value);
}

#include "harness.h"

static std::vector<int> *squares;
static std::vector<short> *values;

void setup(size_t n, uint64_t seed) {
    size_t capacity = seed == 1 ? n : rnd() % (n + 1);
    squares = VECTOR(int, capacity, 0);
    values = VECTOR(short, n, rnd());
}

void run(void) {
    squares->clear();
    append_squares(*squares, *values);
    result = squares->size();
}
