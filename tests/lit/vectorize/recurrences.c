// Values that are carried from one iteration to the next.
// RUN: %compare
#include "loop.h"

LOOP(reductions, u32) {
  u32 sum = k, product = 3, low = -1;
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    sum -= a[i] & 1 ? a[i] : 0;
    product *= b[i] | 1;
    low = c[i] < low ? c[i] : low;
  }
  return sum ^ product ^ (u64)low << 32;
}

LOOP(running_sum, u32, .overlaps = 1) {
  u32 sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = sum += a[i];
  return sum;
}

LOOP(running_maximum_with_an_exit, short) {
  short high = -5;
  for (long i = 0; i < n && a[i]; i++) { // expected-remark {{scan}}
    short x = a[i];
    b[i] = high;
    high = x > high ? x : high;
  }
  return high;
}

LOOP(delayed_value, u32) {
  u32 before = k;
  for (long i = 0; i < n; i++) { // expected-remark {{delayed value}}
    u32 x = a[i];
    b[i] = x - before;
    before = x;
  }
  return before;
}

LOOP(hash, u8) {
  u32 h = k;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    h = h * 31 + a[i];
  return h;
}

LOOP(hash_with_a_run_time_factor, u32) {
  u32 h = 7;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    h = h * (u32)k + a[i];
  return h;
}

// PLAN-LABEL: in hash_that_also_adds_itself:
// PLAN-NOT: checksum
// PLAN: resume:
LOOP(hash_that_also_adds_itself, u32) {
  u32 h = 7, factor = k;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    h = h * factor + (h >> 3) + a[i];
  return h;
}

// PLAN-LABEL: in hash_with_a_varying_factor:
// PLAN: compose affine
LOOP(hash_with_a_varying_factor, u32) {
  u32 h = 7;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    h = h * (b[i] | 1) + a[i];
  return h;
}

LOOP(hash_that_is_not_affine, u32) {
  u32 h = k;
  for (long i = 0; i < n; i++) // expected-remark {{serial part}}
    b[i] = (h = (h ^ a[i]) * 16777619) + 1;
  return h;
}

LOOP(sum_of_sums, u8) {
  u32 low = k, high = 9;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    high += low += a[i];
  return low ^ (u64)high << 32;
}

// PLAN-LABEL: in sum_of_squares_of_sums:
// PLAN-NOT: checksum
// PLAN: resume:
LOOP(sum_of_squares_of_sums, u8) {
  u32 low = k, high = 9;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    low += a[i];
    high += low * low;
  }
  return low ^ (u64)high << 32;
}

LOOP(checked_sum, int) {
  int sum = 0x7fffffff - k * 100;
  for (long i = 0; i < n; i++) // expected-remark {{checked sum}}
    if (__builtin_add_overflow(sum, a[i], &sum))
      fail(i);
  return sum;
}

LOOP(checked_unsigned_sum, u32) {
  u32 sum = -k * 100;
  for (long i = 0; i < n; i++) // expected-remark {{checked sum}}
    if (__builtin_add_overflow(sum, a[i], &sum))
      fail(i);
  return sum;
}

// PLAN-LABEL: in checked_sum_that_is_stored:
// PLAN-NOT: checked sum
// PLAN: resume:
LOOP(checked_sum_that_is_stored, int) {
  int sum = 0x7fffffff - k * 100;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    if (__builtin_add_overflow(sum, a[i], &sum))
      fail(i);
    b[i] = sum;
  }
  return sum;
}

LOOP(saturating_sum, u8) {
  u32 sum = k * 100;
  for (long i = 0; i < n; i++) // expected-remark {{saturating sum}}
    sum = sum + a[i] > 65535 ? 65535 : sum + a[i];
  return sum;
}

// A term need not fit in the bits of the limit.
// PLAN-LABEL: in saturating_sum_of_wide_terms:
// PLAN-NOT: saturating sum
// PLAN: resume:
LOOP(saturating_sum_of_wide_terms, u32) {
  u32 sum = k;
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    sum += a[i] & 0x10001;
    sum = sum > 65535 ? 65535 : sum;
  }
  return sum;
}

LOOP(saturating_sum_that_feeds_itself, u32) {
  u32 sum = k;
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    sum += (sum ^ a[i]) & 15;
    b[i] = sum = sum > 255 ? 255 : sum;
  }
  return sum;
}

// With a sign, saturation depends on the order, so it is left to the scalar loop.
LOOP(signed_saturating_sum, int) {
  int sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{rare case}}
    b[i] = 1 ^ (sum = __builtin_elementwise_add_sat(sum, a[i]));
  return sum;
}

LOOP(drain, u32) {
  u32 left = k * 60;
  for (long i = 0; i < n; i++) // expected-remark {{saturating sum}}
    left = left > a[i] ? left - a[i] : 0;
  return left;
}

// PLAN-LABEL: in drain_the_other_way:
// PLAN-NOT: saturating sum
// PLAN: resume:
LOOP(drain_the_other_way, u32) {
  u32 left = k;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    left = a[i] > left ? a[i] - left : 0;
  return left;
}

LOOP(masked_sum, u8) {
  u32 sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = sum = (sum + a[i]) & 255;
  return sum;
}

// The first step sees the start's high bits.
LOOP(masked_sum_of_a_wide_start, u32) {
  u32 sum = k * 99;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    b[i] = sum;
    sum = (sum + (u8)i) & 255;
  }
  return sum;
}

// PLAN-LABEL: in mask_with_a_hole:
// PLAN-NOT: scan
// PLAN: resume:
LOOP(mask_with_a_hole, u8) {
  u32 sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = sum = (sum + a[i]) & 253;
  return sum;
}

LOOP(narrow_sum, int8_t) {
  long sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{narrow sum}}
    sum += a[i];
  return sum;
}

// Long enough for any narrow accumulator to overflow.
static u16 large[1 << 18];
LOOP(long_narrow_sum, u16) {
  u64 sum = 0;
  long length = n == 700 ? (1 << 18) - k : n;
  __builtin_memset(large, 0xff, 2 * length);
  large[k / 2] = a[0];
  for (long i = 0; i < length; i++) // expected-remark {{narrow sum}}
    sum += large[i];
  return sum;
}

// PLAN-LABEL: in sum_of_wide_terms:
// PLAN-NOT: narrow sum
// PLAN: resume:
LOOP(sum_of_wide_terms, u16) {
  u64 sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    sum += a[i] + b[i];
  return sum;
}

LOOP(any_above, int) {
  int found = 3;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    if (a[i] > 98)
      found = 8;
  return found;
}

LOOP(float_sum_in_order, float) {
  float sum = -0.0f;
  for (long i = 0; i < n; i++) // expected-remark {{serial part}}
    b[i] = 2 * (sum += a[i] / 3);
  return bits_of(sum);
}

LOOP(float_counter, float) {
  float x = k % 3 == 0 ? k * 0.1f : k % 3 == 1 ? 16777200 : -k;
  for (long i = 0; i < n; i++, x += 3) // expected-remark {{hidden induction}}
    b[i] = a[i] * x;
  return bits_of(x);
}

LOOP(float_step_that_rounds, float) {
  float x = k;
  for (long i = 0; i < n; i++, x += 0.1f) // expected-remark {{serial part}}
    b[i] = a[i] * x;
  return bits_of(x);
}

// The sums are exact, so their order does not show.
// PLAN-LABEL: in floats_that_may_be_reassociated:
// PLAN-NOT: serial
// PLAN: resume:
LOOP(floats_that_may_be_reassociated, float) {
#pragma clang fp reassociate(on)
  float x = k, step = k % 4 * 0.25f, sum = -0.0f;
  for (long i = 0; i < n; i++, x += step) { // expected-remark {{vectorized loop}}
    b[i] = x;
    sum += a[i] > 50 ? 0.5f : 2;
  }
  return bits_of(x) ^ bits_of(sum);
}

// PLAN-LABEL: in sums_modulo_a_prime:
// PLAN: cap (pause) i64 5552
LOOP(sums_modulo_a_prime, u8, .scale = 40) {
  u32 low = k * 1000, high = 65520;
  for (long i = 0; i < 40 * n; i++) { // expected-remark {{checksum}}
    low = (low + (a[i] | 0xf0)) % 65521;
    high = (high + low) % 65521;
  }
  return (long)high << 32 | low;
}

LOOP(narrow_sums_modulo, u8) {
  u16 low = k, high = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{checksum}}
    low = (low + a[i]) % 255;
    high = (high + low) % 255;
  }
  return high << 8 | low;
}

// The sum may wrap before it is reduced.
LOOP(wrapping_sum_modulo, u32) {
  u32 sum = 0;
  for (long i = 0; i < n; i++) // expected-remark {{serial part}}
    b[i] = 1 ^ (sum = (sum + a[i]) % 65521);
  return sum;
}

LOOP(wide_signed_saturating_sum, int) {
  int sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{saturating sum}}
    sum = __builtin_elementwise_add_sat(sum, a[i] >> (k & 15));
  return sum;
}

// So narrow a sum saturates all the time.
LOOP(narrow_signed_saturating_sum, short) {
  short sum = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = 1 ^ (sum = __builtin_elementwise_add_sat(sum, a[i]));
  return sum;
}

LOOP(longest_run, u8) {
  int run = k, longest = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{scan, selection}}
    run = a[i] < 30 ? 0 : run + 1;
    longest = run > longest ? run : longest;
  }
  return longest * 1000L + run;
}

// Where it starts again depends on the counter itself.
LOOP(wrapped_column, u8) {
  u8 column = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{serial part}}
    column = a[i] < column ? 0 : column + 1;
    b[i] = column ^ 1;
  }
  return column;
}

// PLAN-LABEL: in count_words:
// PLAN: i8 = previous
LOOP(count_words, u8) {
  long count = 0, was_blank = k % 3;
  for (long i = 0; i < n; i++) { // expected-remark {{delayed value}}
    long is_blank = a[i] <= ' ';
    count += was_blank & ~is_blank;
    was_blank = is_blank;
  }
  return count + was_blank;
}
