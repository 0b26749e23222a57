// On AArch64 a signalling NaN wipes out the minimum so far, so the order of `fmin` shows.
// RUN: %plain_clang --target=aarch64-linux-gnu -fuse-ld=lld -static -O0 %s -o %t && qemu-aarch64 %t > %t.expected
// RUN: env LATHE_OPTIONS='force;verify' %clang --target=aarch64-linux-gnu -fuse-ld=lld -static -O2 %s -o %t \
// RUN:   -Rpass=lathe-vectorize 2>&1 | grep -c 'min.c:[12][0-9]:.*vectorized' | grep -x 2
// RUN: qemu-aarch64 %t | diff - %t.expected
#include <stdio.h>

__attribute__((noinline)) float least(const float *a, int n) {
    float m = 1000;
    for (int i = 0; i < n; i++) m = __builtin_fminf(m, a[i]);
    return m;
}

__attribute__((noinline)) void running_most(double *restrict out, const double *a, int n) {
    double m = __builtin_nan("");
    for (int i = 0; i < n; i++) out[i] = m = __builtin_fmax(a[i], m);
}

float a[200];
double b[200], out[200];

int main(void) {
    volatile int n = 200;
    for (int i = 0; i < n; i++) a[i] = 1 + i, b[i] = 500 - i;
    a[97] = __builtin_nansf(""), b[97] = __builtin_nans("");
    running_most(out, b, n);
    printf("%g %g %g\n", least(a, n), out[96], out[199]);
}
