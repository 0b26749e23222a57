// A serial chain, copied once for each lane, would hang loop strength reduction.
// RUN: timeout 120 %clang -O3 -march=znver5 -c %s -o %t.o
// RUN: %plain_clang -O0 %s -o %t && %t > %t.expected
// RUN: env LATHE_OPTIONS='force;verify;vf=16;uf=2' timeout 120 %clang -O3 -march=x86-64-v3 %s -o %t
// RUN: %t | diff - %t.expected
#include <stdio.h>
#include <stdint.h>

uint32_t f(uint8_t *restrict out, const uint8_t *a, uint32_t n, uint8_t d, uint16_t y) {
    for (uint32_t i = 0; i < n; i++) {
        out[i] = a[i] / d;
        y %= 251;
        for (uint32_t j = 0; j < i; j++) y += j;
    }
    return y;
}

uint64_t stir(uint8_t *restrict out, const uint8_t *a, uint32_t n, uint8_t d, uint64_t y) {
    for (uint64_t i = 0; i < n; i++) {
        out[i] = a[i] / d;
        y = y % 1000003 + y / 7 + i;
    }
    return y;
}

uint8_t in[300], out[300];

int main(void) {
    volatile uint32_t n = 300;
    printf("%u %lu\n", f(out, in, n, n, 5), stir(out, in, n, n, -1));
}
