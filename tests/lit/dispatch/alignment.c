// Lathe's code moves a function's other loops, so the tight ones are aligned. An untouched function stays as it is.
// RUN: %clang -O2 -S %s -o - | FileCheck %s

#define STIR_ROWS                                                                                                      \
  for (long i = 0; i < rows; i++)                                                                                      \
    for (const char *at = lines[i]; *at; at++)                                                                         \
      hash = (hash ^ *at) * 16777619

// CHECK-LABEL: {{^}}untouched:
// CHECK-NOT: .p2align 6
unsigned untouched(const char **lines, long rows, unsigned hash) {
  STIR_ROWS;
  return hash;
}

// CHECK-LABEL: {{^}}moved:
// CHECK: .p2align 6
// CHECK-NEXT: .LBB
// CHECK-NOT: .LBB
// CHECK: imull $16777619
unsigned moved(const char **lines, long rows, unsigned hash, int *a, long n) {
  STIR_ROWS;
  for (long i = 0; i < n; i++)
    a[i] *= 77;
  return hash;
}
