/* Resample a row at positions that a map gives.
 * A relative of apply_curve. */
#include "kernel.h"

KERNEL void warp_row(double *out, const double *in, const float *map, int n) {
    for (int i = 0; i < n; i++) {
        int k = (int)map[i];
        double t = map[i] - (float)k;
        out[i] = in[k] + t * (in[k + 1] - in[k]);
    }
}

#include "harness.h"

static double *out, *in;
static float *map;

void setup(size_t n, uint64_t seed) {
    in = ARRAY(double, 2 * n + 2, rnd_float());
    map = ARRAY(float, n, (float)(rnd() % (8 * n)) / 8);
    out = in + (seed == 1 ? n + 2 : rnd() % (n + 2));
}

void run(void) { warp_row(out, in, map, (int)count); }
