// An offset in another address space is no address: not for a page's end, and not for `memcpy`.
// RUN: %run -O2 -march=x86-64-v3
// CHECK: 299
// CHECK-NEXT: 50 7
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) long find_mark(const char __seg_gs *text) {
    long i = 0;
    while (text[i] != '#') i++;
    return i;
}

__attribute__((noinline)) long keep_odd(int __seg_gs *restrict out, const int *restrict in, long n) {
    long kept = 0;
    for (long i = 0; i < n; i++)
        if (in[i] & 1) out[kept++] = in[i];
    return kept;
}

int numbers[100];

int main(void) {
    char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    memset(pages, 'a', 4096);
    pages[4095] = '#';
    syscall(SYS_arch_prctl, ARCH_SET_GS, pages + 4096 - 300 - 64);
    volatile long offset = 64;
    printf("%ld\n", find_mark((const char __seg_gs *)offset));

    for (int i = 0; i < 100; i++) numbers[i] = i;
    long kept = keep_odd((int __seg_gs *)offset, numbers, offset + 36);
    printf("%ld %d\n", kept, ((int *)(pages + 4096 - 300))[3]);
}
