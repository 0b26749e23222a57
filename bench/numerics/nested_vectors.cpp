// A matrix, as a vector of vectors, times a vector.
#include <vector>
#include "kernel.h"

using Rows = std::vector<std::vector<double>>;

KERNEL void apply(std::vector<double> &y, const Rows &a, const std::vector<double> &x) {
    for (size_t i = 0; i < a.size(); ++i) {
        y[i] = 0;
        for (size_t j = 0; j < a[i].size(); ++j) y[i] += a[i][j] * x[j];
    }
}

#include "harness.h"

static Rows *a;
static std::vector<double> *x, *y;

void setup(size_t n, uint64_t seed) {
    size_t side = side_of(n), height = side < 120 ? side : 120;
    a = new (unhashed(sizeof(Rows))) Rows();
    a->reserve(height);
    if (height) leave_unhashed();
    for (size_t i = 0; i < height; i++)
        for (double &cell : a->emplace_back(side - (seed == 3 && i == height / 2))) cell = rnd_float();
    x = VECTOR(double, side, rnd_float()), y = VECTOR(double, height, 0);
}

void run(void) { apply(*y, *a, *x); }
