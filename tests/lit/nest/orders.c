// Each order that lathe-nest can give a nest, and next to it a nest for which that order would be wrong.
// RUN: %compare

// A test before a nest that always failed would hide the new code. So make that code print a star, and look for it.
// RUN: %clang -O2 -march=x86-64-v3 -ffp-contract=off -I%S/../vectorize/Inputs -S -emit-llvm %s -o %t.ll
// RUN: sed -e '/call ptr @llvm.stacksave/i call void @putchar(i32 42)' -e '$a declare void @putchar(i32)' %t.ll > %t.stars.ll
// RUN: %plain_clang %t.stars.ll %t.driver.o -lm -o %t.stars
// RUN: %t.stars | FileCheck %s --check-prefix=TAKEN
#include "loop.h"
#include <math.h>

// Square matrices that fill their arrays, or nearly.
#define NEST(name, T) LOOP(name, T, .scale = 11, .overlaps = 1)
#define SIDE ((int)__builtin_sqrt(11 * n))

// TAKEN-DAG: {{^}}row_updates *
NEST(row_updates, double) {
  int side = SIDE;
  for (long i = 0; i < side; i++) { // expected-remark {{interchanged, distributed, packed, overlap tests}}
    for (long j = 0; j < side; j++)
      a[i * side + j] = 0;
    for (long l = 0; l < side; l++)
      for (long j = 0; j < side; j++)
        a[i * side + j] += b[i * side + l] * c[l * side + j];
  }
  return 0;
}

// Each update reads the next column's sum so far.
NEST(entangled_updates, double) {
  int side = SIDE;
  for (long l = 0; l < side; l++) // expected-remark {{nest not restructured}}
    for (long j = 0; j < side - 1; j++)
      a[j] = a[j + 1] * c[l * side + j] + a[side - 1 - j];
  return 0;
}

// TAKEN-DAG: {{^}}shortest_ways *
NEST(shortest_ways, float) {
  int side = SIDE;
  for (int i = 0; i < side; i++) // expected-remark {{rows of}}
    for (int j = 0; j < side; j++) {
      float best = INFINITY;
      for (int l = 0; l < side; l++)
        best = b[i * side + l] + c[l * side + j] < best ? b[i * side + l] + c[l * side + j] : best;
      a[i * side + j] = best;
    }
  return 0;
}

// TAKEN-DAG: {{^}}triangle_of_dot_products *
NEST(triangle_of_dot_products, float) {
  int side = SIDE;
  for (int i = 0; i < side; i++) // expected-remark {{transposed}}
    for (int j = 0; j <= i; j++) {
      float sum = 0;
      for (int l = 0; l < side; l++)
        sum += b[i * side + l] * b[j * side + l];
      a[i * side + j] = sum;
    }
  return 0;
}

// TAKEN-DAG: {{^}}factor *
NEST(factor, double) {
  long side = SIDE;
  for (long i = 0; i < side; i++) // expected-remark {{range split}}
    for (long j = 0; j < side; j++) {
      double rest = a[i * side + j];
      for (long l = 0; l < (j < i ? j : i); l++)
        rest -= a[i * side + l] * a[l * side + j];
      a[i * side + j] = j < i ? rest / a[j * side + j] : rest;
    }
  return 0;
}

// The test before the inner loop leaves a choice between two forms of one address.
// TAKEN-DAG: {{^}}substitute *
NEST(substitute, double) {
  int side = SIDE;
  for (int i = 0; i < side; i++) { // expected-remark {{range split}}
    double rest = a[i];
    for (int j = 0; j < i; j++)
      rest -= c[i * side + j] * a[j];
    a[i] = rest / c[i * side + i];
  }
  return 0;
}

// Each sum needs all earlier results from its first step on.
NEST(substitute_backwards, double) {
  long side = SIDE;
  for (long i = 1; i < side; i++) { // expected-remark {{a dependence forbids}}
    double rest = a[i];
    for (long j = 0; j < i; j++)
      rest -= c[i * side + j] * a[i - 1 - j];
    a[i] = rest;
  }
  return 0;
}

// The backward sweep starts at the end of a row, which is not the start of the next.
// TAKEN-DAG: {{^}}sweeps *
NEST(sweeps, double) {
  long side = SIDE;
  double *restrict x = a, *restrict y = c;
  for (long i = 0; i < side; i++) { // expected-remark {{transposed}}
    for (long j = 1; j < side; j++)
      x[i * side + j] = y[i * side + j] / (4 - x[i * side + j - 1]);
    for (long j = side - 1; j-- > 0;)
      x[i * side + j] -= x[i * side + j + 1] / 3;
  }
  return 0;
}

// Rows that are sometimes closer together than they are long.
// TAKEN-DAG: {{^}}crowded_rows *
NEST(crowded_rows, float) {
  long side = SIDE, pitch = side - k % 3;
  for (long i = 0; i < side; i++) { // expected-remark {{transposed}}
    float last = 1;
    for (long j = 0; j < side; j++)
      a[i * pitch + j] = last = a[i * pitch + j] / 3 + last / 7;
  }
  return 0;
}

// TAKEN-DAG: {{^}}relax *
NEST(relax, float) {
  long side = SIDE;
  for (long i = 1; i < side - 1; i++) // expected-remark {{wavefront}}
    for (long j = 1; j < side - 1; j++) {
      float *at = &a[i * side + j];
      *at = (at[-side - 1] + at[-side + 1] + at[-1] + at[side] + b[i * side + j]) / 5;
    }
  return 0;
}

// Each row starts from the far end of the one before.
NEST(relax_mirrored, float) {
  long side = SIDE;
  for (long i = 1; i < side; i++) // expected-remark {{a dependence forbids}}
    for (long j = 1; j < side; j++)
      a[i * side + j] = (a[i * side - j] + a[i * side + j - 1]) / 3;
  return 0;
}

// One row may be the output, and `errno` must end as the last failing call left it.
// TAKEN-DAG: {{^}}rows_behind_pointers *
NEST(rows_behind_pointers, float) {
  long side = SIDE;
  float *rows[side];
  for (long i = 0; i < side; i++)
    rows[i] = (k % 4 == 0 && i == side / 2 ? a : b) + (side - 1 - i) * side * (i != side / 2);
  for (long j = 0; j < side; j++) { // expected-remark {{scalar stage, row pointers, overlap tests}}
    float sum = 0;
    for (long i = 0; i < side; i++)
      sum += rows[i][j] * c[i];
    a[j] = logf(sum);
  }
  return 0;
}

// A call that may see the output.
NEST(observed, float) {
  long side = SIDE;
  for (long j = 0; j < side; j++) {
    float sum = 0;
    for (long i = 0; i < side; i++)
      sum += b[i * side + j];
    a[j] = sum;
    note(j); // expected-remark {{an instruction cannot be moved}}
  }
  return 0;
}

// The first of equal distances wins, and the result leaves the nest.
// TAKEN-DAG: {{^}}nearest *
NEST(nearest, float) {
  long side = SIDE, winner = -1;
  float best = INFINITY;
  for (long i = 0; i < side; i++) { // expected-remark {{scalar stage}}
    float sum = 0;
    for (long j = 0; j < side; j++)
      sum += fabsf(a[i * side + j] - c[j]);
    if (sum < best)
      best = sum, winner = i;
  }
  return winner;
}

// Lanes go different ways inside the kernel.
// TAKEN-DAG: {{^}}branches_in_the_kernel *
NEST(branches_in_the_kernel, float) {
  long side = SIDE;
  for (long i = 0; i < side; i++) { // expected-remark {{transposed}}
    float sum = 0;
    for (long j = 0; j < side; j++) {
      float cell = b[i * side + j];
      if (cell > 50)
        sum = (sum / cell + 3) * (cell - 7) / (cell + 1);
      sum += cell;
    }
    a[i] = sum;
  }
  return 0;
}

// Each sum starts from the last.
NEST(one_long_sum, float) {
  long side = SIDE;
  float sum = 0;
  for (long i = 0; i < side; i++) { // expected-remark {{a dependence forbids}}
    for (long j = 0; j < side; j++)
      sum += b[i * side + j];
    a[i] = sum;
  }
  return 0;
}

// An exit that rests on the data.
NEST(gives_up, float) {
  long side = SIDE;
  for (long i = 0; i < side; i++) {
    float sum = 0;
    for (long j = 0; j < side; j++)
      sum += b[i * side + j];
    if (sum > 3000) // expected-remark {{an exit cannot be ruled out}}
      fail(i);
    a[i] = sum;
  }
  return 0;
}

// The lanes of the store run backwards.
// TAKEN-DAG: {{^}}quarter_turn *
NEST(quarter_turn, u32) {
  int side = SIDE;
  for (long y = 0; y < side; y++) // expected-remark {{transposed}}
    for (long x = 0; x < side; x++)
      a[x * side + (side - 1 - y)] = b[y * side + x] / 7;
  return 0;
}

// So do those of a panel.
// TAKEN-DAG: {{^}}mirrored_product *
NEST(mirrored_product, float) {
  int side = SIDE;
  for (long i = 0; i < side; i++) // expected-remark {{packed}}
    for (long j = 0; j < side; j++) {
      float sum = 0;
      for (long l = 0; l < side; l++)
        sum += b[i * side + l] * c[l * side + side - 1 - j];
      a[i * side + j] = sum;
    }
  return 0;
}

// Only the first loop is a kernel: in the second each lane needs the one before.
// TAKEN-DAG: {{^}}columns_then_rows *
NEST(columns_then_rows, float) {
  int side = SIDE;
  for (long i = 1; i < side; i++) { // expected-remark {{scalar stage}}
    for (long j = 1; j < side; j++)
      a[j * side + i] = a[(j - 1) * side + i] + c[j * side + i];
    for (long j = 1; j < side; j++)
      b[i * side + j] = b[(i - 1) * side + j] + c[i * side + j];
  }
  return 0;
}

// TAKEN-DAG: {{^}}lower_triangle *
NEST(lower_triangle, double) {
  int side = SIDE;
  for (long i = 0; i < side; i++) // expected-remark {{interchanged, range split}}
    for (long l = 0; l < side; l++)
      for (long j = 0; j <= l; j++)
        a[i * side + j] += b[l * side + j] * c[i * side + l];
  return 0;
}

NEST(upper_triangle, float) {
  int side = SIDE;
  for (long l = 0; l < side; l++) // expected-remark {{interchanged, range split}}
    for (long j = l + 1; j < side; j++)
      a[j] += b[l * side + j] * c[l];
  return 0;
}

// Inside, the sum would start at the greater of two bounds.
NEST(band_from_the_middle, double) {
  int side = SIDE;
  for (long l = 3; l < side; l++)
    for (long j = 0; j <= l; j++)
      a[j] += b[l * side + j] * c[l];
  return 0;
}

// TAKEN-DAG: {{^}}dot_then_norm *
NEST(dot_then_norm, float) {
  int side = SIDE;
  for (long i = 0; i < side; i++) { // expected-remark {{fused, transposed}}
    float dot = 0, norm = 0;
    for (long j = 0; j < side; j++)
      dot += b[i * side + j] * c[j];
    for (long j = 0; j < side; j++)
      norm += b[i * side + j] * b[i * side + j];
    a[i] = dot - norm;
  }
  return 0;
}

// The second loop needs the first one's whole sum.
NEST(mean_then_spread, float) {
  int side = SIDE;
  for (long i = 0; i < side; i++) { // expected-remark {{lanes, transposed}}
    float mean = 0, spread = 0;
    for (long j = 0; j < side; j++)
      mean += b[i * side + j];
    for (long j = 0; j < side; j++)
      spread += (b[i * side + j] - mean) * c[j];
    a[i] = spread;
  }
  return 0;
}

// The second loop reads ahead of where the first one stores.
NEST(store_then_read_ahead, float) {
  int side = SIDE;
  float total = 0;
  for (long i = 0; i < side; i++) {
    float sum = 0, ahead = 0;
    for (long j = 0; j < side - 1; j++)
      a[i * side + j] = sum += b[i * side + j];
    for (long j = 0; j < side - 1; j++)
      ahead += a[i * side + j + 1] * b[i * side + j];
    total += ahead;
  }
  return bits_of(total);
}

// TAKEN-DAG: {{^}}sums_down_columns *
NEST(sums_down_columns, float) {
  int side = SIDE;
  for (long i = 0; i < side; i++) // expected-remark {{interchanged}}
    for (long j = 1; j < side; j++)
      a[j * side + i] = a[(j - 1) * side + i] * c[i] + b[j * side + i];
  return 0;
}

// The sum is in a register, and row order has to load it again.
// TAKEN-DAG: {{^}}carried_down_columns *
NEST(carried_down_columns, double) {
  int side = SIDE;
  for (long i = 0; i < side; i++) { // expected-remark {{interchanged}}
    double sum = a[i];
    for (long j = 1; j < side; j++)
      a[j * side + i] = sum += b[j * side + i];
  }
  return 0;
}

// Here the register does not hold what the cell above does.
NEST(carried_from_elsewhere, double) {
  int side = SIDE;
  for (long i = 0; i < side; i++) { // expected-remark {{lanes, overlap tests)}}
    double sum = c[i];
    for (long j = 1; j < side; j++)
      a[j * side + i] = sum += b[j * side + i];
  }
  return 0;
}

// Each cell needs the new value below it in the column before.
NEST(slanted_down_columns, float) {
  int side = SIDE;
  for (long i = 1; i < side; i++) // expected-remark-re {{{{not restructured|wavefront}}}}
    for (long j = 0; j < side - 1; j++)
      a[j * side + i] = a[(j + 1) * side + i - 1] + b[j * side + i];
  return 0;
}

// The load's address reads as one in the next row, and the store's as one in this row.
NEST(backwards_from_the_next_row, float) {
  unsigned long side = SIDE - 1;
  for (unsigned long i = 0; i < side; i++) // expected-remark {{nest}}
    for (unsigned long j = 0; j + 1 < side; j++)
      a[i * side + side - 1 - j] = b[i * side + j] * a[(i + 1) * side - j];
  return 0;
}
