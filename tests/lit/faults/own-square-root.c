// A library function is known by its whole name and its types.
// RUN: %run -O2 -march=x86-64-v3
// CHECK: 5
// CHECK-NEXT: 7
#include <stdio.h>

float sqrtff(float x);
__asm__(".globl sqrtff\nsqrtff: movl $0x40a00000, %eax\nmovd %eax, %xmm0\nret");

__attribute__((noinline)) void apply(float *restrict out, const float *restrict a, int n) {
    for (int i = 0; i < n; i++) out[i] = sqrtff(a[i]);
}

float a[256], out[256];

long lroundff(float x);
__asm__(".globl lroundff\nlroundff: movl $7, %eax\nret");

__attribute__((noinline)) void round_all(long *restrict out, const float *restrict a, int n) {
    for (int i = 0; i < n; i++) out[i] = lroundff(a[i]);
}

long rounded[256];

int main(void) {
    volatile int n = 256;
    for (int i = 0; i < n; i++) a[i] = 4;
    apply(out, a, n);
    printf("%g\n", out[100]);
    round_all(rounded, a, n);
    printf("%ld\n", rounded[100]);
}
