// The values of one chosen iteration, with ties, NaN and signed zeros; and packing.
// RUN: %compare
#include "loop.h"

LOOP(first_least, int) {
  int least = 50;
  long place = -1;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (a[i] < least)
      least = a[i], place = i;
  return place * 1000 + least;
}

LOOP(last_greatest, u16) {
  u16 greatest = 2, payload = 0;
  long place = -1;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (a[i] >= greatest)
      greatest = a[i], place = i, payload = b[i];
  return place << 32 | payload;
}

LOOP(least_float, float) {
  float least = b[0];
  long place = -1;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (a[i] <= least)
      least = a[i], place = i;
  return place ^ bits_of(least);
}

LOOP(nan_wins, double) {
  double least = b[0];
  long place = -1;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (!(a[i] >= least))
      least = a[i], place = i;
  return place ^ bits_of(least);
}

LOOP(best_is_reloaded, int) {
  long best = 0;
  for (long i = 1; i < n; i++) // expected-remark {{selection}}
    if (a[i] > a[best])
      best = i;
  return best;
}

// PLAN-LABEL: in best_is_overwritten:
// PLAN-NOT: selection
// PLAN: resume:
LOOP(best_is_overwritten, int) {
  long best = 0;
  for (long i = 1; i < n; i++) {
    if (a[i] > a[best])
      best = i;
    a[i - 1] -= 9;
  }
  return best;
}

// PLAN-LABEL: in best_is_in_another_array:
// PLAN-NOT: selection
// PLAN: resume:
LOOP(best_is_in_another_array, int) {
  long best = 0;
  for (long i = 1; i < n; i++) // expected-remark {{vectorized loop}}
    if (a[i] > b[best])
      best = i;
  return best;
}

LOOP(best_is_checked, int) {
  u64 best = n % 3 ? 0 : n - 1;
  for (u64 i = 1; i < n; i++) { // expected-remark {{selection}}
    if (best >= k + n / 2)
      fail(i);
    if (a[i] > a[best])
      best = i;
  }
  return best;
}

LOOP(best_by_a_key, int) {
  int best = a[0];
  for (long i = 1; i < n; i++) // expected-remark {{selection}}
    if ((a[i] & 12) > (best & 12))
      best = a[i];
  return best;
}

// PLAN-LABEL: in best_by_two_keys:
// PLAN-NOT: selection
// PLAN: resume:
LOOP(best_by_two_keys, int) {
  int best = a[0];
  for (long i = 1; i < n; i++) // expected-remark {{vectorized loop}}
    if ((a[i] & 12) > (best & 10))
      best = a[i];
  return best;
}

LOOP(range_with_an_else, float) {
  float least = b[0], greatest = c[0];
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (a[i] < least)
      least = a[i];
    else if (a[i] > greatest)
      greatest = a[i];
  return bits_of(least) ^ bits_of(greatest) >> 7;
}

LOOP(last_match, u32) {
  u32 found = 7;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (a[i] % 4 == 1)
      found = b[i];
  return found;
}

static const u8 weights[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
LOOP(last_match_through_a_table, u8) {
  u8 found = 0;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    if (a[i] == 1)
      found = weights[b[i] & 15];
  return found;
}

// PLAN-LABEL: in best_so_far_is_used:
// PLAN-NOT: selection
// PLAN: resume:
LOOP(best_so_far_is_used, int) {
  int least = 50;
  long place = -1;
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    if (a[i] < least)
      least = a[i], place = i;
    b[i] = place;
  }
  return place;
}

LOOP(compress, u32, .overlaps = 1) {
  long kept = 0;
  for (long i = 0; i < n; i++) // expected-remark {{packing}}
    if (a[i] % 8)
      b[kept++] = a[i];
  return kept;
}

// The output ends at the page's end, so nothing may be written after the last kept element.
LOOP(compress_exactly, u8) {
  long count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] > 30;
  u8 *out = b + n - count;
  for (long i = 0; i < n; i++) // expected-remark {{packing}}
    if (a[i] > 30)
      *out++ = a[i];
  return count;
}

LOOP(compress_without_a_branch, u16) {
  int kept = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{packing}}
    u16 x = a[i];
    b[kept] = x;
    kept += x > 30;
  }
  return kept;
}

LOOP(compress_with_a_check, u32) {
  u64 kept = 0;
  for (long i = 0; i < n; i++) // expected-remark {{packing}}
    if (a[i] & 1) {
      if (kept >= k)
        fail(i);
      b[kept++] = i;
    }
  return kept;
}

LOOP(expand, u32) {
  long taken = 0;
  for (long i = 0; i < n; i++) // expected-remark {{packing}}
    if (a[i] & 1)
      c[i] = b[taken++];
  return taken;
}

// PLAN-LABEL: in steps_of_two_sizes:
// PLAN-NOT: packing
// PLAN: resume:
LOOP(steps_of_two_sizes, u32, .scale = 2) {
  long kept = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    b[kept] = i;
    kept += (i * i >> 2 & 1) + (i * k >> 1 & 1);
  }
  return kept;
}

// The only zero here is -0, which the scalar loop takes. With fmax, clang 23 would leave its sign open.
// PLAN-LABEL: in greatest_by_fmax:
// PLAN: guard (detour)
LOOP(greatest_by_fmax, float) {
  float best = -k;
  for (long i = 0; i < n; i++) // expected-remark {{selection}}
    best = __builtin_elementwise_maxnum(best, -__builtin_fabsf(a[i]));
  return bits_of(best);
}

LOOP(peak_by_fmax, double) {
  double peak = 0;
  for (long i = 0; i < n; i++) // expected-remark {{uf=4, selection}}
    peak = __builtin_elementwise_maxnum(peak, __builtin_fabs(a[i]));
  return bits_of(peak);
}
