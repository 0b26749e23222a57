// Fused loops that start at an outer counter pass the verifier, and give the original's results.
// RUN: env LATHE_OPTIONS='force;verify;no-dispatch' %clang -O3 -march=x86-64-v3 -ffp-contract=off -Rpass=lathe-nest %s -o %t 2>&1 | grep fused
// RUN: %plain_clang -O0 %s -o %t.plain && %t.plain > %t.expected && %t | diff %t.expected -
#include <stdio.h>

enum { SIDE = 41 };
typedef unsigned matrix[SIDE][SIDE];

__attribute__((noinline)) void two_sums(long n, long m, matrix *restrict out, const matrix *restrict in) {
  for (long i = 0; i < m; i++)
    for (long j = 0; j < m; j++) {
      unsigned first = 0, second = 3;
      for (long k = i + 1; k < n; k++)
        first += in[0][k][j] * in[1][k][i];
      out[0][i][j] = first;
      for (long k = i + 1; k < n; k++)
        second += in[0][k][j] * in[2][k][i];
      out[1][i][j] = second;
    }
}

int main(void) {
  static matrix in[3], out[2];
  for (int i = 0; i < 3 * SIDE * SIDE; i++)
    in[i % 3][i / 3 % SIDE][i / 3 / SIDE] = i * 2654435761u >> 20;
  for (volatile long n = 0; n <= SIDE; n++) {
    two_sums(n, SIDE - n % 5, out, in);
    unsigned hash = 0;
    for (int i = 0; i < 2 * SIDE * SIDE; i++)
      hash = hash * 31 + out[i % 2][i / 2 % SIDE][i / 2 / SIDE];
    printf("%u\n", hash);
  }
}
