// No NaN pads the lanes of a function that is declared free of NaN.
// RUN: %run -O2 -ffast-math -march=x86-64-v3
// RUN: %run -O3 -ffinite-math-only -march=native
// RUN: %run -O2
// CHECK: 1 1
// CHECK-NEXT: -3
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) float least_before_negative(const float *a, int n) {
    float m = 1000;
    for (int i = 0; i < n; i++) {
        if (a[i] < 0) break;
        m = fminf(m, a[i]);
    }
    return m;
}

__attribute__((noinline)) void running_least(float *restrict out, const float *restrict a, int n) {
    float m = 1000;
    for (int i = 0; i < n; i++) out[i] = m = fminf(m, a[i]);
}

float a[256], out[256];

__attribute__((noinline)) double warmest_flagged(const double *t, const char *flags, long n) {
    double most = -1000;
    for (long i = 0; i < n && flags[i] != 2; i++)
        if (flags[i]) most = fmax(t[i], most);
    return most;
}

double t[256];
char flags[256];

int main(void) {
    volatile int n = 256;
    for (int i = 0; i < n; i++) a[i] = 9;
    a[50] = 1;
    running_least(out, a, n);
    printf("%g %g\n", least_before_negative(a, n), out[255]);
    for (int i = 0; i < n; i++) t[i] = i == 99 ? -3 : -40, flags[i] = i % 3 == 0;
    printf("%g\n", warmest_flagged(t, flags, n));
}
