// Inlined copies of a loop share one version, unless they differ in anything that a later pass may rely on.
// RUN: %plain_clang -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: %clang -O2 %s -o %t && %on_each_cpu %t
// RUN: %clang -O2 %s -S -o - | FileCheck %s
// RUN: %clang -O2 -g %s -S -o - | FileCheck %s
#include <stdio.h>

#define KERNEL __attribute__((noinline))

static inline void keep_above(int *to, const int *from, long n, int least) {
  for (long i = 0; i < n; i++) {
    *to = from[i];
    to += from[i] > least;
  }
}

KERNEL void first(int *restrict to, const int *restrict from, long n) { keep_above(to, from, n, 5); }
KERNEL void twin(long n, const int *restrict from, int *restrict to) { keep_above(to, from, n, 5); }
KERNEL void other_constant(int *restrict to, const int *restrict from, long n) { keep_above(to, from, n, 6); }
KERNEL void may_overlap(int *to, const int *from, long n) { keep_above(to, from, n, 5); }

// CHECK-LABEL: {{^}}twin:
// CHECK: first.lathe.0.avx2
// CHECK-LABEL: {{^}}other_constant:
// CHECK: other_constant.lathe.0.avx2
// CHECK-LABEL: {{^}}may_overlap:
// CHECK: may_overlap.lathe.0.avx2

int main(void) {
  static int from[600], to[3][300];
  for (int i = 0; i < 600; i++)
    from[i] = i * 7 % 13;
  first(to[0], from, 300);
  twin(299, from + 1, to[1]);
  other_constant(to[2], from, 300);
  may_overlap(from + 4, from + 1, 300);
  for (int i = 0; i < 300; i++)
    printf("%d %d %d %d\n", to[0][i], to[1][i], to[2][i], from[i]);
}
