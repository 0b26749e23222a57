/* The covariances of centred columns: one triangle is computed, and mirrored. */
#include "kernel.h"

KERNEL void covariance(int n, int m, double cov[m][m], const double data[n][m]) {
    for (int i = 0; i < m; i++)
        for (int j = i; j < m; j++) {
            cov[i][j] = 0;
            for (int k = 0; k < n; k++) cov[i][j] += data[k][i] * data[k][j];
            cov[i][j] /= n - 0.5;
            cov[j][i] = cov[i][j];
        }
}

#include "harness.h"

static double *cov, *data;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    data = ARRAY(double, side * side, rnd_float()), cov = ARRAY(double, side * side, 0);
}

void run(void) {
    if (side) covariance(side, side, (void *)cov, (void *)data);
}
