/* Whether any value passes a limit, without leaving the loop early. */
#include "kernel.h"

KERNEL int any_above(const float *values, int n, float limit) {
    int found = 0;
    for (int i = 0; i < n; i++)
        if (values[i] > limit)
            found = 1;
    return found;
}

#include "harness.h"

static float *values;

void setup(size_t n, uint64_t seed) {
    values = ARRAY(float, n, awkward_float());
}

void run(void) { result = (uint64_t)any_above(values, (int)count, 0.99f); }
