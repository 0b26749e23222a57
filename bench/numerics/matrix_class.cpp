// The product of two objects that keep their sizes beside their cells.
#include <vector>
#include "kernel.h"

struct Matrix {
    int rows, columns;
    std::vector<double> cells;
    double &operator()(int row, int column) { return cells[row * columns + column]; }
    double operator()(int row, int column) const { return cells[row * columns + column]; }
};

KERNEL void add_product(Matrix &c, const Matrix &a, const Matrix &b) {
    for (int i = 0; i < a.rows; ++i)
        for (int j = 0; j < b.columns; ++j)
            for (int k = 0; k < a.columns; ++k) c(i, j) += a(i, k) * b(k, j);
}

#include "harness.h"

static Matrix *a, *b, *c;

static Matrix *matrix(int rows, int columns) {
    return new (unhashed(sizeof(Matrix))) Matrix{rows, columns, *VECTOR(double, rows * columns, rnd_float())};
}

void setup(size_t n, uint64_t seed) {
    int side = side_of(n);
    a = matrix(side, side + 1), b = matrix(side + 1, side), c = matrix(side, side);
}

void run(void) { add_product(*c, *a, *b); }
