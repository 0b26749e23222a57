// A loop that may not be unrolled gets one vector in each block, and no copy of it is unrolled either.
// RUN: %clang -O3 -march=x86-64-v3 -S -emit-llvm %s -o %t.ll -Rpass=lathe-vectorize 2>&1 | FileCheck %s --check-prefix=FREE
// RUN: %clang -O3 -march=x86-64-v3 -S -emit-llvm %s -o %t.ll -Rpass=lathe-vectorize -DROLLED 2>&1 | FileCheck %s
// RUN: %clang -O3 -march=x86-64-v3 -S -emit-llvm %s -o %t.ll -Rpass=lathe-vectorize -fno-unroll-loops 2>&1 | FileCheck %s
// RUN: test $(grep -c 'load i32' %t.ll) -le 3
// FREE: uf={{[24]}}
// CHECK: uf=1
long find(const int *p, long n, int key) {
    long i = 0;
#ifdef ROLLED
#pragma clang loop unroll(disable)
#endif
    for (; i < n; i++)
        if (p[i] == key) break;
    return i;
}
