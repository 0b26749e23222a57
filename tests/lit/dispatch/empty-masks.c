// A version skips a masked load whose mask is empty, since that is slow on a page that is not there.
// RUN: %plain_clang -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: %clang -O2 %s -o %t && %on_each_cpu %t
// RUN: %clang -O2 %s -S -o - | FileCheck %s
#include <stdio.h>

// CHECK-LABEL: {{^}}sum_chosen.lathe.0.avx2:
// CHECK: {{vtestps|vptest|vmovmskps|vpmovmskb}}
// CHECK: vpmaskmovd
__attribute__((noinline)) int sum_chosen(const int *keys, const int *values, long n, int least) {
  int sum = 0;
  for (long i = 0; i < n; i++)
    if (keys[i] >= least)
      sum += values[i];
  return sum;
}

int main(void) {
  static int keys[500];
  for (int i = 0; i < 500; i++)
    keys[i] = i * 37 % 101;
  for (volatile int least = 0; least <= 101; least++)
    printf("%d\n", sum_chosen(keys, least > 100 ? NULL : keys + 1, 499, least));
}
