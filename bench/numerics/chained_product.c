/* d = a b c, on arrays of a fixed size that are only partly used. */
#include "kernel.h"

KERNEL void chained_product(int n, double d[][260], double t[][260], const double a[][260], const double b[][260], const double c[][260]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            t[i][j] = 0;
            for (int k = 0; k < n; k++) t[i][j] += a[i][k] * b[k][j];
        }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            d[i][j] = 0;
            for (int k = 0; k < n; k++) d[i][j] += t[i][k] * c[k][j];
        }
}

#include "harness.h"

static void *arrays[5];
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    side = side < 260 ? side : 260;
    for (int k = 0; k < 5; k++) arrays[k] = ARRAY(double, side * 260, rnd_float());
}

void run(void) { chained_product(side, arrays[0], arrays[1], arrays[2], arrays[3], arrays[4]); }
