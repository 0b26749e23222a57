// Each counter that Lathe adds is capped or stops. With 8 bits, these loops run far past its end.
// RUN: %plain_clang -O0 %s -o %t && %t > %t.expected
// RUN: env LATHE_OPTIONS='force;verify;narrow-counters' %clang -O2 -fno-vectorize -march=x86-64-v3 %s -o %t \
// RUN:   -Rpass=lathe-vectorize 2>&1 | FileCheck %s
// RUN: %t | diff - %t.expected
#include <stdio.h>

enum { N = 700, WIDTH = 16 };

__attribute__((noinline)) void columns(int *restrict out, const int *text, long n) {
    int column = 0;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} vectorized loop
    for (long i = 0; i < n; i++) {
        out[i] = column;
        column = text[i] == 10 ? 0 : column + 1;
    }
}

__attribute__((noinline)) void ramp(float *out, float step, long n) {
#pragma clang fp reassociate(on)
    float level = 0;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} vectorized loop
    for (long i = 0; i < n; i++) out[i] = level, level += step;
}

__attribute__((noinline)) void column_tails(float *restrict sums, const float *rows, long width, long height) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} vectorized loop
    for (long column = 0; column < width; column++)
        for (long row = column; row < height; row++) sums[column] += rows[row * width + column];
}

int text[N] = {[5] = 10, [400] = 10}, places[N];
float levels[N], rows[N * WIDTH], sums[WIDTH];

int main(void) {
    volatile long n = N, width = WIDTH;
    for (int i = 0; i < N * WIDTH; i++) rows[i] = 1;
    columns(places, text, n);
    ramp(levels, 2, n);
    column_tails(sums, rows, width, n);
    for (int i = 0; i < N; i++) printf("%d %g %g\n", places[i], levels[i], sums[i % WIDTH]);
}
