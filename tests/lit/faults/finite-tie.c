// Without NaN, the sign of a zero still counts: of equal values this loop keeps the last.
// RUN: env LATHE_OPTIONS=force %run -O3 -ffinite-math-only -march=x86-64-v3
// RUN: env LATHE_OPTIONS=force %run -O2 -ffinite-math-only
// CHECK: -0 5
#include <stdio.h>

__attribute__((noinline)) void last_least(const float *a, unsigned n, float *found) {
    float least = 0, other = 1;
    for (unsigned i = 0; i < n; i++) {
        if (a[i] <= least)
            least = a[i];
        else
            other = a[1];
    }
    found[0] = least, found[1] = other;
}

float a[256], found[2];

int main(void) {
    volatile unsigned n = 256;
    for (unsigned i = 0; i < n; i++) a[i] = 5;
    a[100] = -0.0f;
    last_least(a, n, found);
    printf("%g %g\n", found[0], found[1]);
}
