// A target's intrinsics are used only where the function has their registers.
// RUN: %run -O2 -mno-sse2
// RUN: %run -O2 -mgeneral-regs-only
// RUN: %run -O2 -march=x86-64-v3 -Xclang -target-feature -Xclang +soft-float
// RUN: %clang -O2 --target=aarch64-linux-gnu -march=armv8-a+nosimd -Werror -c %s -o %t.o
// RUN: %clang -O2 --target=s390x-linux-gnu -march=z15 -msoft-float -Werror -c %s -o %t.o
// CHECK: a3
#include <stdio.h>

__attribute__((noinline)) void to_hex(char *restrict out, const unsigned char *in, int n) {
    for (int i = 0; i < n; i++) {
        out[2 * i] = "0123456789abcdef"[in[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
}

__attribute__((noinline)) long count(const unsigned char *in, long n) {
    long found = 0;
    for (long i = 0; i < n; i++) found += in[i] == 0xa3;
    return found;
}

unsigned char in[256];
char out[513];

int main(void) {
    volatile int n = 256;
    for (int i = 0; i < n; i++) in[i] = 0xa3;
    to_hex(out, in, n);
    puts(out + 2 * count(in, n) - 2);
}
