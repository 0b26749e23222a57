// A prefetch is neither deleted with its loop nor left out of a fast path.
// RUN: %clang -O3 -march=x86-64-v3 -S %s -o - | FileCheck %s --implicit-check-not=ymm
// CHECK-LABEL: warm:
// CHECK: prefetcht0
// CHECK-LABEL: find_ahead:
// CHECK: prefetchnta
#include <stddef.h>
void warm(const char *p, size_t n) {
    for (size_t i = 0; i < n; i += 64) __builtin_prefetch(p + i);
}

size_t find_ahead(const int *p, size_t n, int key) {
    size_t i = 0;
    for (; i < n && p[i] != key; i++) __builtin_prefetch(p + i + 256, 0, 0);
    return i;
}
