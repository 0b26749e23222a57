// Outer loops as the vector loop.
// RUN: %compare
#include "loop.h"

LOOP(column_sums, float, .scale = 6) {
  long rows = k % 6 + 1;
  for (long x = 0; x < n; x++) { // expected-remark {{outer loop}}
    float sum = 0;
    for (long y = 0; y < rows; y++)
      sum += a[y * n + x] / 3;
    b[x] = sum;
  }
  return 0;
}

LOOP(window, float, .scale = 2, .overlaps = 1) {
  for (long x = 0; x < n; x++) { // expected-remark {{outer loop}}
    float sum = 0;
    for (long y = 0; y < k; y++)
      sum += a[x + y] * c[y];
    b[x] = sum;
  }
  return 0;
}

LOOP(down_the_columns, float, .scale = 6) {
  long rows = k % 6 + 1;
  for (long x = 0; x < n; x++) // expected-remark {{outer loop}}
    for (long y = 1; y < rows; y++)
      a[y * n + x] = a[(y - 1) * n + x] / 3 + b[y * n + x];
  return 0;
}

// Each column needs the one before.
// PLAN-LABEL: in along_the_diagonals:
// PLAN: loop not vectorized: one iteration may use memory
LOOP(along_the_diagonals, float, .scale = 6) {
  long rows = k % 6 + 1;
  for (long x = 1; x < n; x++)
    for (long y = 0; y < rows - 1; y++)
      a[y * n + x] = a[(y + 1) * n + x - 1] / 3 + 1;
  return 0;
}

// PLAN-LABEL: in sum_triangle:
// PLAN: = lane
__attribute__((noinline)) void sum_triangle(const float *a, float *restrict b, long side) {
  for (long x = 0; x < side; x++) { // expected-remark {{outer loop}}
    float sum = 0;
    for (long y = x; y < side; y++)
      sum += a[y * side + x];
    b[x] = sum;
  }
}

// A delay of one iteration for each lane would not bring these into one row.
// PLAN-LABEL: in sum_steep_triangle:
// PLAN-NOT: = lane
__attribute__((noinline)) void sum_steep_triangle(const float *a, float *restrict b, long side) {
  for (long x = 0; x < side; x++) {
    float sum = 0;
    for (long y = 2 * x; y < side; y++)
      sum += a[y * side + x] / 3;
    b[x] = sum;
  }
}

LOOP(triangles, float, .scale = 8) {
  long side = __builtin_sqrt(8 * n);
  sum_triangle(a, b, side);
  sum_steep_triangle(a, c, side);
  return 0;
}

LOOP(lanes_leave_one_by_one, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{outer loop}}
    u32 steps = 0;
    for (u32 x = a[i]; x > 9; x = x / 4 + x / 2)
      steps++;
    b[i] = steps;
  }
  return 0;
}

// The inner loop would never end in the lanes that skip it, or that are past the exit.
LOOP(idle_lanes, u32) {
  for (long i = 0; i < n && b[i]; i++) { // expected-remark {{outer loop}}
    u32 x = a[i], y = b[i];
    if (x)
      while (x < 1 << 30)
        x += (x >> 2) + (y >> 3) + (y != 0) * (x != 0);
    c[i] = x;
  }
  return 0;
}

// C lets a loop with no condition run for ever.
LOOP(inner_loop_may_not_end, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{outer loop}}
    u32 steps = 0;
    for (u32 x = a[i];; steps++)
      if ((x = x / 4 + x / 2) < 9)
        break;
    b[i] = steps;
  }
  return 0;
}

// If it did, the later lanes would have stored already.
LOOP(store_before_a_loop_that_may_not_end, u32) {
  for (long i = 0; i < n; i++) {
    u32 steps = 0;
    c[i] = 1;
    for (u32 x = a[i];; steps++)
      if ((x = x / 4 + x / 2) < 9) // expected-remark {{might never end}}
        break;
    b[i] = steps;
  }
  return 0;
}

LOOP(inner_loop_reloads, float, .scale = 2) {
  for (long x = 0; x < n; x++) { // expected-remark {{outer loop}}
    float sum = 0;
    for (long y = 0; y < k % 9 && sum < c[x]; y++)
      sum += b[x] / 3;
    a[x] = sum;
  }
  return 0;
}

// PLAN-LABEL: in check_in_the_inner_loop:
// PLAN: cap (panic)
// PLAN: = loop
// PLAN-NOT: guard
// PLAN: resume:
LOOP(check_in_the_inner_loop, float, .scale = 2) {
  u64 taps = n % 9 + 1, length = n + k % 12 < 2 * n ? n + k % 12 : 2 * n;
  for (u64 x = 0; x < n; x++) { // expected-remark {{outer loop}}
    float sum = 0;
    for (u64 y = 0; y < taps; y++) {
      if (x + y >= length)
        fail(x);
      sum += a[x + y];
    }
    b[x] = sum;
  }
  return 0;
}

LOOP(inner_loop_leaves_both, float, .scale = 2) {
  for (long x = 0; x < n; x++) {
    float sum = 0;
    for (long y = 0; y < k; y++)
      if ((sum += a[x + y]) > 5000) // expected-remark {{an inner loop can leave it}}
        return x;
    b[x] = sum;
  }
  return -1;
}
