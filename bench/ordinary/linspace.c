/* Evenly spaced values computed from the index. */
#include "kernel.h"

KERNEL void linspace(double *points, int n, double start, double step) {
    for (int i = 0; i < n; i++)
        points[i] = start + step * i;
}

#include "harness.h"

static double *points;

void setup(size_t n, uint64_t seed) {
    points = ARRAY(double, n, 7);
}

void run(void) { linspace(points, (int)count, -1.5, 0.1); }
