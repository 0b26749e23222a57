/* Mix two signals under an envelope that decays, and note where each peak was.
 * A relative of align_row. */
#include "kernel.h"

KERNEL void trace_envelope(double *out, int64_t *since, const double *a, const double *b, size_t n, double decay) {
    double level = 0;
    int64_t peak = 0;
    for (size_t i = 0; i < n; i++) {
        double x = a[i] > b[i] ? a[i] : b[i];
        level *= decay;
        if (x > level) level = x, peak = (int64_t)i;
        if (a[i] > 0.5 * level) out[i] = a[i] / (1 + level);
        else out[i] = b[i] < 0 ? 0 : b[i] / (2 + level);
        since[i] = (int64_t)i - peak;
    }
}

#include "harness.h"

static double *out, *a, *b;
static int64_t *since;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(double, n, rnd_float()), b = ARRAY(double, n, seed == 2 ? a[i] : rnd_float());
    out = seed == 3 ? a : ARRAY(double, n, 0);
    since = ARRAY(int64_t, n, 0);
}

void run(void) { trace_envelope(out, since, a, b, count, 0.9); }
