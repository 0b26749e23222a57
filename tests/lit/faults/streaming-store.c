// An access that bypasses the cache is never replaced by one that does not.
// RUN: %clang -O2 -march=x86-64-v3 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not='x i32>'
// CHECK: store i32 {{.*}}!nontemporal
// CHECK: load i32, {{.*}}!nontemporal
void running_total(int *restrict out, const int *restrict in, long n) {
    int total = 0;
    for (long i = 0; i < n; i++) __builtin_nontemporal_store(total += in[i], out + i);
}

long find_streaming(const int *in, long n, int key) {
    long i = 0;
    while (i < n && __builtin_nontemporal_load(in + i) != key) i++;
    return i;
}
