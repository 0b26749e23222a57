// Exits: tested for all lanes of a block, or turned into caps.
// RUN: %compare
#include "loop.h"

LOOP(stores_around_an_exit, u32, .overlaps = 1) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    u32 x = a[i];
    b[i] = x + 1;
    if (x == 0)
      return i;
    c[i] = x * 3;
  }
  return -1;
}

LOOP(switch_with_exits, u8) {
  for (long i = 0; i < n; i++) // expected-remark {{early exit}}
    switch (a[i]) {
    case 0:
    case 200:
      return i;
    case 255:
      return -i;
    case 9:
      b[i] = 1;
    }
  return n;
}

// PLAN-LABEL: in bounds_check:
// PLAN: cap (panic)
// PLAN-NOT: guard
// PLAN: resume:
LOOP(bounds_check, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    b[i] = a[i] + 1;
    if (i >= k)
      fail(i);
    c[i] = 2;
  }
  return 0;
}

LOOP(check_that_counts_down, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    if (3 * k - 5 * i <= 7)
      fail(i);
    b[i] = a[i] + 1;
  }
  return 0;
}

// The index may step over the value, or meet it only after wrapping.
LOOP(check_for_one_value, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    if ((u8)(i * 6) == (u8)k)
      fail(i);
    b[i] = a[i] + 1;
  }
  return 0;
}

// The value moves away from its bound, until it wraps.
LOOP(check_that_fails_by_wrapping, u32) {
  for (u32 i = 0, x = -1 - k; i < n; i++, x++) { // expected-remark {{early exit}}
    if (x < 5)
      fail(i);
    b[i] = a[i] + 1;
  }
  return 0;
}

// PLAN-LABEL: in check_of_a_square:
// PLAN: guard (panic)
LOOP(check_of_a_square, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    if ((i * i & 1023) == k)
      fail(i);
    b[i] = a[i] + 1;
  }
  return 0;
}

// PLAN-LABEL: in check_of_a_small_index:
// PLAN-NOT: guard
// PLAN: resume:
LOOP(check_of_a_small_index, u8) {
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    u64 index = a[i] & 15;
    if (index >= k)
      fail(i);
    b[i] = index;
  }
  return 0;
}

LOOP(bounds_check_under_a_mask, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{conditional check}}
    if (a[i] & 1) {
      if (i >= k)
        fail(i);
      b[i] = 5;
    }
  return 0;
}

// As a cap, this would end the fast path for good at an index where the loop goes on.
// PLAN-LABEL: in exit_under_a_mask:
// PLAN: guard (exit)
LOOP(exit_under_a_mask, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    if (a[i] == 9 && i >= k)
      return i;
    b[i] = 5;
  }
  return -1;
}

LOOP(checked_gain, short) {
  short gain = k % 2 ? k % 5 - 2 : k;
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    short product;
    if (__builtin_mul_overflow(a[i], gain, &product))
      return i;
    c[i] = product;
  }
  return -1;
}

LOOP(checked_product, int) {
  for (long i = 0; i < n; i++) { // expected-remark {{early exit}}
    int product;
    if (__builtin_mul_overflow(a[i], b[i], &product))
      fail(i);
    c[i] = product;
  }
  return 0;
}

LOOP(rare_call, u32) {
  u32 sum = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{rare case}}
    sum += a[i];
    if (a[i] == 0)
      note(sum);
    b[i] = a[i] ^ 5;
  }
  return sum;
}

// PLAN-LABEL: in value_of_the_last_iteration:
// PLAN: finish
LOOP(value_of_the_last_iteration, u32) {
  u32 last;
  long i = 0;
  do // expected-remark {{vectorized loop}}
    b[i] = last = a[i] * 7;
  while (++i < n);
  return last;
}

// This needs the sum without its last term, so the scalar loop runs the last iteration.
// PLAN-LABEL: in last_value_needs_a_partial_sum:
// PLAN: reduce add
LOOP(last_value_needs_a_partial_sum, u32) {
  u32 sum = 0, last;
  long i = 0;
  do { // expected-remark {{vectorized loop}}
    last = sum ^ a[i];
    sum += a[i];
  } while (++i < n);
  return last ^ (u64)sum << 32;
}

LOOP(inductions_alone, u32) {
  long i = 0;
  for (; (i * i ^ i) >> 3 < k; i++) // expected-remark {{computes nothing}}
    ;
  return i;
}

LOOP(exit_needs_a_recent_store, u8) {
  for (long i = 0; i < n - 3; i++) {
    a[i + 3] = a[i] + b[i];
    if (a[i] == 0) // expected-remark {{depends on memory that it has just written}}
      return i;
  }
  return -1;
}

LOOP(call_in_every_iteration, u32) {
  for (long i = 0; i < n; i++)
    note(a[i]); // expected-remark {{it calls note, which may have side effects}}
  return 0;
}

// A copy of this loop would jump back into the original.
LOOP(computed_goto, u8) {
  static void *const targets[] = {&&even, &&odd};
  long sum = 0;
  for (long i = 0; i < n; i++) {
    if (a[i] < 3) {
      goto *targets[a[i] & 1];
    even:
      note(i);
    odd:
      note(sum);
    }
    sum += a[i];
  }
  return sum;
}

// A scalar start leaves out the test of the count, which here may be 1 because the cursor starts beyond the end.
#define SKIP_FROM(T, end)                                                                                              \
  T i = k / 2;                                                                                                         \
  do {                                                                                                                 \
    if (a[i] == 0x12345)                                                                                               \
      return -i;                                                                                                       \
    sum += a[i];                                                                                                       \
  } while (++i < (T)(end))

LOOP(cursor_beyond_an_unsigned_end, u32) {
  u32 sum = 0;
  SKIP_FROM(unsigned long, k % 3 ? n : k % 5); // expected-remark {{early exit}}
  return i + sum;
}

LOOP(cursor_beyond_a_signed_end, u32) {
  u32 sum = 0;
  SKIP_FROM(long, k % 3 ? n : INT64_MIN + k % 5); // expected-remark {{early exit}}
  return i + sum;
}
