/* Five-point stencil over the inside of a grid. */
#include "kernel.h"

KERNEL void jacobi(double *next, const double *grid, int rows, int cols) {
    for (int r = 1; r < rows - 1; r++)
        for (int c = 1; c < cols - 1; c++) {
            int at = r * cols + c;
            next[at] = 0.25 * (grid[at - cols] + grid[at - 1] + grid[at + 1] + grid[at + cols]);
        }
}

#include "harness.h"

static double *next, *grid;
static int rows, cols;

void setup(size_t n, uint64_t seed) {
    rows = n > 129 ? 18 : 3;
    cols = (int)n / (rows - 2) + 2;
    grid = ARRAY(double, rows * cols, rnd_float());
    next = seed == 3 ? grid : ARRAY(double, rows * cols, 7);
}

void run(void) { jacobi(next, grid, rows, cols); }
