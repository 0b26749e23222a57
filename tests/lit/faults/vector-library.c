// A library's vector variant is called only from code that passes vectors as it does.
// RUN: export LATHE_OPTIONS='vf=8'
// RUN: %run -O2 -fno-math-errno -fveclib=libmvec -lmvec
// RUN: %clang -O2 -fno-math-errno -fveclib=libmvec -mavx -S %s -o - | FileCheck %s --check-prefix=AVX --implicit-check-not='callq _ZGVd'
// RUN: %clang -O2 -fno-math-errno -fveclib=libmvec -mavx2 -S %s -o - | FileCheck %s --check-prefix=AVX2
// RUN: %clang -O2 -fno-math-errno -fveclib=libmvec -mavx2 -fno-builtin-cos -S %s -o - | not grep 'callq._ZGV.*_cos'
// CHECK: 102
// CHECK-NEXT: 77
// AVX: callq _ZGVbN4v_sinf
// AVX2: callq _ZGVdN8v_sinf
// AVX2: callq _ZGVdN4v_cos
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) int highest_sine(const float *a, int n) {
    float best = -2;
    int at = 0;
    for (int i = 0; i < n; i++) {
        float s = sinf(a[i]);
        if (s > best) best = s, at = i;
    }
    return at;
}

float a[256];

__attribute__((const)) double cos(double);

__attribute__((noinline)) long lowest_cosine(const double *angles, long n) {
    long at = 0;
    double least = 2;
    for (long i = 0; i < n; i++)
        if (cos(angles[i]) < least) least = cos(angles[i]), at = i;
    return at;
}

double angles[256] = {[77] = 3};

int main(void) {
    volatile int n = 256;
    for (int i = 0; i < n; i++) a[i] = 0.25f;
    a[102] = 1.5f;
    printf("%d\n", highest_sine(a, n));
    printf("%ld\n", lowest_cosine(angles, n));
}
