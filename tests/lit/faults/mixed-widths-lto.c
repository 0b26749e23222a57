// A 512-bit intrinsic stays legal when it is inlined into a caller that prefers 256 bits.
// RUN: %clang -O3 -flto -DLIB -mavx512bw -mavx512vl -c %s -o %t.lib.o
// RUN: %clang -O3 -flto -march=x86-64-v4 -c %s -o %t.app.o
// RUN: %plain_clang -O3 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %t.lib.o %t.app.o -o %t
// RUN: llvm-objdump -d %t | FileCheck %s
// CHECK-DAG: vpsadbw {{.*}}zmm
// CHECK-DAG: vpshufb {{.*}}zmm
#include <stddef.h>
#include <string.h>

size_t count_lines(const unsigned char *p, size_t n);

void low_digits(char *restrict out, const unsigned char *in, size_t n);

#ifdef LIB
void low_digits(char *restrict out, const unsigned char *in, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = "0123456789abcdef"[in[i] & 15];
}

size_t count_lines(const unsigned char *p, size_t n) {
    size_t lines = 0;
    for (size_t i = 0; i < n; i++) lines += p[i] == '\n';
    return lines;
}
#else
int main(int argc, char **argv) {
    low_digits(argv[1], (const unsigned char *)argv[0], strlen(argv[0]));
    return (int)count_lines((const unsigned char *)argv[0], strlen(argv[0]));
}
#endif

// REQUIRES: links-bitcode
