// Dependences, tests for overlap, forwarding, groups and re-rolling.
// RUN: %compare
#include "loop.h"

LOOP(may_overlap, u32, .overlaps = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = a[i] * 3 + 1;
  return 0;
}

LOOP(may_overlap_backwards, u16, .overlaps = 1) {
  for (long i = n - 1; i >= 0; i--) { // expected-remark {{vectorized loop}}
    b[i] = c[i] + i;
    c[i] = a[i];
  }
  return 0;
}

LOOP(may_overlap_at_two_speeds, u16, .overlaps = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    ((u8 *)b)[i] = a[i] + 1;
  return 0;
}

LOOP(distance_of_nine, u32) {
  for (long i = 9; i < n; i++) // expected-remark {{vectorized loop (vf=8, uf=1}}
    a[i] = a[i - 9] * 3 + 1;
  return 0;
}

LOOP(distance_of_five, u32) {
  for (long i = 5; i < n; i++) // expected-remark {{vectorized loop (vf=5, uf=1}}
    a[i] = a[i - 5] * 3 + 1;
  return 0;
}

LOOP(distance_of_two, u32) {
  for (long i = 2; i < n; i++) // expected-remark {{serial part}}
    if (c[i] != 7)
      b[i] = 1 + (a[i] = a[i - 2] * 3 ^ c[i]);
  return 0;
}

// PLAN-LABEL: in load_before_the_clobber:
// PLAN-NOT: serial
// PLAN: resume:
LOOP(load_before_the_clobber, u32) {
  for (long i = 0; i < n - 1; i++) { // expected-remark {{reordering}}
    a[i] = b[i] + 1;
    c[i] = a[i + 1];
  }
  return 0;
}

LOOP(sum_through_memory, u32, .overlaps = 1) {
  for (long i = 1; i < n; i++) { // expected-remark {{scan, forwarding}}
    a[i] = a[i - 1] + c[i];
    b[i] = 1;
  }
  return 0;
}

// The iteration before may not have stored.
// PLAN-LABEL: in conditional_sum_through_memory:
// PLAN-NOT: forwarding
// PLAN: resume:
LOOP(conditional_sum_through_memory, u32) {
  for (long i = 1; i < n; i++) // expected-remark {{vectorized loop}}
    if (c[i] & 1)
      a[i] = a[i - 1] + c[i];
  return 0;
}

LOOP(stores_on_both_branches, u32, .overlaps = 1) {
  for (long i = 0; i < n; i++) { // expected-remark {{conditional access}}
    a[i] = 1;
    if (c[i] & 1)
      a[i] = b[i];
  }
  return 0;
}

LOOP(store_under_a_mask_then_load, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    if (b[i] & 1)
      a[i] = i;
    c[i] = a[i];
  }
  return 0;
}

LOOP(store_of_a_part_then_load, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    a[i] = b[i];
    ((u8 *)a)[4 * i + 1] = i;
    c[i] = a[i];
  }
  return 0;
}

LOOP(crossing, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{crossing}}
    a[i] = a[n - 1 - i] + b[i];
  return 0;
}

// The stores move away from the factor, so there is nothing to pause for. In the next loop they may reach it.
LOOP(behind_the_stores, u32) {
  for (long i = k / 2 + 1; i < n; i++) // expected-remark {{value in memory)}}
    a[i] -= b[0] * a[k / 2];
  return 0;
}

LOOP(ahead_of_the_stores, u32) {
  for (long i = k / 4; i < n; i++) // expected-remark {{crossing}}
    a[i] -= b[0] * a[k / 2];
  return 0;
}

LOOP(histogram, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[a[i] % n] += i;
  return 0;
}

// PLAN-LABEL: in three_fields:
// PLAN: load-group
// PLAN: store-group
LOOP(three_fields, u32, .scale = 3) {
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    u32 x = a[3 * i], y = a[3 * i + 1], z = a[3 * i + 2];
    b[3 * i] = y - z, b[3 * i + 1] = z * x, b[3 * i + 2] = x ^ y;
  }
  return 0;
}

// The last record is cut short by the page, and the gaps must keep their values.
// PLAN-LABEL: in fields_with_gaps:
// PLAN: load-group
// PLAN-NOT: store-group
// PLAN: resume:
LOOP(fields_with_gaps, u16, .scale = 4) {
  a += 2;
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    u16 x = a[4 * i], y = a[4 * i + 1];
    b[4 * i] = x + y, b[4 * i + 2] = x - y;
  }
  return 0;
}

LOOP(fields_of_one_word, u8, .scale = 4) {
  for (long i = 0; i < n; i++) { // expected-remark {{packed fields}}
    u8 red = a[4 * i], blue = a[4 * i + 2], alpha = a[4 * i + 3];
    b[i] = (red + blue) ^ alpha;
  }
  return 0;
}

LOOP(short_copy, u8, .scale = 4) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    __builtin_memcpy(b + 3 * i, a + 4 * i, 3);
  return 0;
}

LOOP(unrolled, u32) {
  for (long i = 0; i + 3 <= n; i += 3) { // expected-remark {{re-rolled}}
    if (a[i] == 0)
      return i;
    if (a[i + 1] == 0)
      return i + 1;
    if (a[i + 2] == 0)
      return i + 2;
  }
  return -1;
}

LOOP(unrolled_stores, u32, .overlaps = 1) {
  for (long i = 0; i + 2 <= n; i += 2) { // expected-remark {{re-rolled}}
    b[i] = a[i] + 5;
    b[i + 1] = a[i + 1] + 5;
  }
  return 0;
}

// Rolled up, the second load would follow the first store.
// PLAN-LABEL: in unrolled_with_the_loads_first:
// PLAN-NOT: re-rolled
// PLAN: resume:
LOOP(unrolled_with_the_loads_first, u32, .overlaps = 1) {
  for (long i = 0; i + 2 <= n; i += 2) { // expected-remark {{vectorized loop}}
    u32 x = a[i], y = a[i + 1];
    b[i] = x + 5, b[i + 1] = y + 5;
  }
  return 0;
}

// PLAN-LABEL: in almost_unrolled:
// PLAN-NOT: re-rolled
// PLAN: resume:
LOOP(almost_unrolled, u32) {
  for (long i = 0; i + 2 <= n; i += 2) { // expected-remark {{vectorized loop}}
    b[i] = a[i] + 5;
    b[i + 1] = a[i + 1] + 6;
  }
  return 0;
}

// The promise holds for one call, and says nothing about the next.
static inline void copy_one(u32 *restrict to, const u32 *restrict from) { *to = *from + 1; }
LOOP(inlined_restrict, u32, .overlaps = 1) {
  for (long i = 0; a != b && i < n; i++) // expected-remark {{vectorized loop}}
    copy_one(b + i, a + i);
  return 0;
}

// The second store makes the first needless, and stays as it is.
LOOP(overwritten_store, u32, .overlaps = 1) {
  for (long i = 1; i < n; i++) { // expected-remark {{vectorized loop}}
    a[i] = 1;
    a[i] = b[0];
  }
  return 0;
}

LOOP(unrolled_scatter, u32) {
  u32 cells[256] = {0};
  for (long i = 0; i + 1 < n; i += 2) { // expected-remark {{vectorized loop}}
    cells[a[i] & 255] = b[i];
    cells[a[i + 1] & 255] = b[i + 1];
  }
  __builtin_memcpy(c, cells, (n < 256 ? n : 256) * sizeof *c);
  return 0;
}

__attribute__((noinline)) void store_twice(u32 *cells, u32 count, u32 stride) {
  for (u32 i = 0; i < count; i++) { // expected-remark {{vectorized loop}}
    cells[(i + 1) * stride] = 7;
    cells[i + 1] = 7;
  }
}

LOOP(same_store_if_the_stride_is_one, u32) {
  store_twice(a, n > 0 ? n - 1 : 0, n % 2);
  return 0;
}

// The next iteration loads what was stored only if the store happened.
// PLAN-LABEL: in conditional_store_is_not_forwarded:
// PLAN-NOT: phi
// PLAN: resume:
LOOP(conditional_store_is_not_forwarded, u32) {
  u32 *restrict cells = a, *restrict seen = b, *restrict news = c;
  for (long i = 0; i + 1 < n; i++) { // expected-remark {{vectorized loop}}
    seen[i] = cells[i];
    if (news[i] & 1)
      cells[i + 1] = news[i];
  }
  return 0;
}
