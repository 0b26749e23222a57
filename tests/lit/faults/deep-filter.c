// Scratch memory is on the stack only while its loop runs, and there is next to none without an operating system.
// RUN: %run -O3 -march=x86-64-v3
// RUN: %run -O3 -march=x86-64-v3 -fstack-clash-protection -fstack-protector-strong
// RUN: %clang -O3 --target=x86_64-none-elf -march=x86-64-v3 -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --check-prefix=BARE --input-file=%t.ll --implicit-check-not=stacksave
// CHECK: 0
// CHECK-NEXT: 63
// BARE: alloca [256 x i8]
int printf(const char *, ...);

__attribute__((noinline)) int drop_least(int *a, int *b, int n, int level) {
    if (n == 0) return 0;
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (a[i] > level) b[kept++] = a[i];
    volatile int rest = drop_least(b, a, kept, level + 1);
    return rest;
}

int a[5000], b[5000];

/* With a constant count there is no test before the loop, which would keep its buffer out of the entry block. */
__attribute__((noinline)) int sift(short *restrict to, short *restrict from, int depth) {
    int kept = 0;
    for (int i = 0; i < 64; i++)
        if (from[i] & 1) to[kept++] = from[i];
    volatile int rest = depth ? sift(to, from, depth - 1) : to[kept - 1];
    return rest;
}

short numbers[64], odd[64];

int main(void) {
    volatile int n = 5000;
    for (int i = 0; i < n; i++) a[i] = i;
    printf("%d\n", drop_least(a, b, n, 0));
    for (int i = 0; i < 64; i++) numbers[i] = i;
    printf("%d\n", sift(odd, numbers, 4 * n));
}
