// A scan of 64 bytes would hang x86's legalizer.
// RUN: timeout 120 %clang -O3 -march=znver5 -c %s -o %t.o -Rpass=lathe-vectorize 2>&1 | FileCheck %s
// RUN: env LATHE_OPTIONS='force;vf=64' timeout 120 %clang -O3 -march=icelake-server -mprefer-vector-width=512 -c %s \
// RUN:   -o %t.o -Rpass=lathe-vectorize 2>&1 | FileCheck %s
// CHECK-COUNT-2: vectorized loop (vf={{16|32}},
#include <stddef.h>
#include <stdint.h>

/* A cubic curve by forward differences. */
void cubic(uint8_t *out, size_t n, uint8_t y, uint8_t slope, uint8_t bend) {
    for (size_t i = 0; i < n; i++) {
        out[i] = y;
        y += slope;
        slope += bend;
        bend += 2;
    }
}

void running_peak(int8_t *restrict out, const int8_t *in, size_t n) {
    int8_t peak = 0;
    for (size_t i = 0; i < n; i++) out[i] = peak = in[i] > peak ? in[i] : peak;
}
