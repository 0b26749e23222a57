/* Like bucket_of: a signed remainder. */
#include "kernel.h"

KERNEL void wrap_phases(int *phases, const int *ticks, int n, int period) {
    for (int i = 0; i < n; i++)
        phases[i] = ticks[i] % period;
}

#include "harness.h"

static int *phases, *ticks, period;

void setup(size_t n, uint64_t seed) {
    period = seed == 1 ? 360 : seed == 2 ? (int)n - 35 : (int)rnd();
    if (period == 0 && n) period = INT32_MIN;
    phases = ARRAY(int, n, 7);
    ticks = ARRAY(int, n, seed > 1 && i % 7 == 0 ? INT32_MIN + (period == -1) : (int)rnd());
}

void run(void) { wrap_phases(phases, ticks, (int)count, period); }
