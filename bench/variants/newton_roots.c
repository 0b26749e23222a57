/* Like escape_time: a do-while on doubles that runs until it converges. */
#include "kernel.h"

KERNEL void newton_roots(double *restrict roots, const double *restrict squares, size_t n) {
    for (size_t i = 0; i < n; i++) {
        double root = squares[i] + 1.0, previous;
        do {
            previous = root;
            root = 0.5 * (root + squares[i] / root);
        } while (previous - root > 1e-9);
        roots[i] = root;
    }
}

#include "harness.h"

static double *roots, *squares;

void setup(size_t n, uint64_t seed) {
    roots = ARRAY(double, n, 7);
    squares = ARRAY(double, n, 1000.0 * fabsf(awkward_float()));
}

void run(void) { newton_roots(roots, squares, count); }
