// A load under a condition may be of unmapped memory in the other lanes. AVX2's masked load leaves those alone.
// RUN: env 'LATHE_OPTIONS=force;verify' %clang -O2 -fno-vectorize -march=x86-64-v3 -S -emit-llvm %s -o - | FileCheck %s
// CHECK: call {{.*}} @llvm.masked.load

// Hexagon's backend reads them all.
// RUN: env 'LATHE_OPTIONS=force;verify' %clang -O2 -fno-vectorize --target=hexagon -mv67 -mhvx -mllvm -hexagon-autohvx \
// RUN:   -S -emit-llvm %s -o - | FileCheck %s --check-prefix HVX --implicit-check-not llvm.masked.load
// HVX: define {{.*}} @sum_chosen
// HVX: define {{.*}} @sum_present
// HVX: load <{{[0-9]+}} x i32>

unsigned sum_chosen(const unsigned *scores, const unsigned *values, int count) {
    unsigned sum = 0;
    for (int i = 0; i < count; ++i)
        if (scores[i] > 50) sum += values[i];
    return sum;
}

unsigned sum_present(const unsigned *scores, int count) {
    unsigned sum = 0;
    for (int i = 0; i < count; ++i)
        if (scores[i] > 50) sum += scores[i];
    return sum;
}
