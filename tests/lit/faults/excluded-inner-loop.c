// An assumption about the index keeps an inner loop, and its stores, out of the fast path.
// RUN: env LATHE_OPTIONS='force;verify' %run -O2
// CHECK: 0 7 0
#include <stdio.h>

__attribute__((noinline)) void third_row(float *a, const float *b, int n) {
  for (int i = 0; i < n; i++)
    if (i == 3)
      for (int j = 0; j < n; j++)
        a[i * n + j] = b[j] + 7;
}

float a[100 * 100], b[100];
volatile int n = 100;

int main(void) {
  third_row(a, b, n);
  printf("%g %g %g\n", a[299], a[399], a[400]);
}
