// Later rows get to the store sooner, but theirs is the value that stays.
// RUN: env LATHE_OPTIONS='force;verify;no-nests' %run -O2
// CHECK: 15
#include <stdio.h>

__attribute__((noinline)) void last_row(double *restrict cell, const double *restrict values, long n, long column) {
  for (long i = 0; i < n; i++)
    for (long j = i; j < n; j++)
      if (j == column)
        *cell = values[i];
}

double values[40], cell;
volatile long n = 40, column = 15;

int main(void) {
  for (int i = 0; i < 40; i++)
    values[i] = i;
  last_row(&cell, values, n, column);
  printf("%g\n", cell);
}
