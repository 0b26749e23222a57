// Code that has no float in it raises no floating-point exception.
// RUN: %run -O2 -march=x86-64-v3
// RUN: export LATHE_OPTIONS=force
// RUN: %run -O2 -march=x86-64-v3
// RUN: %run -O3 -march=native
// CHECK: 0
// CHECK-NEXT: 0 4294967295 1431655765 0
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>

__attribute__((noinline)) void divide(int *restrict out, const int *a, const int *b, int n) {
    for (int i = 0; i < n; i++) out[i] = b[i] ? a[i] / b[i] : 0;
}

int a[256], b[256], out[256];

__attribute__((noinline)) void share(unsigned *restrict out, const unsigned *total, const unsigned *parts, int n) {
    for (int i = 0; i < n; i++)
        if (parts[i]) out[i] = total[i] / parts[i];
}

unsigned total[256], shares[256];

int main(void) {
    volatile int n = 256;
    for (int i = 0; i < n; i++) a[i] = 100 + i, b[i] = i % 8;
    feclearexcept(FE_ALL_EXCEPT);
    divide(out, a, b, n);
    printf("%d\n", fetestexcept(FE_ALL_EXCEPT));

    for (int i = 0; i < n; i++) total[i] = -1;
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    share(shares, total, (unsigned *)b, n);
    printf("%u %u %u %d\n", shares[8], shares[9], shares[11], fetestexcept(FE_ALL_EXCEPT));
}
