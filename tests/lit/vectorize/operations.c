// Operations that vector units lack, and arithmetic in fewer bits.
// RUN: %compare -fno-strict-float-cast-overflow
#include "loop.h"

#include <math.h>

LOOP(invariant_divisor, u32) {
  u32 divisor = b[0] ? b[0] : 1;
  for (long i = 0; i < n; i++) // expected-remark {{division}}
    c[i] = a[i] / divisor + a[i] % divisor;
  return 0;
}

// The divisor may be 0, and then no lane divides.
LOOP(guarded_divisor, short) {
  int divisor = b[0];
  for (long i = 0; i < n; i++) // expected-remark {{division}}
    if (a[i] * divisor > 0)
      c[i] = a[i] / divisor;
  return 0;
}

LOOP(varying_divisor, int) {
  for (long i = 0; i < n; i++) // expected-remark {{division}}
    c[i] = b[i] == 0 || b[i] == -1 ? 0 : a[i] / b[i];
  return 0;
}

// PLAN-LABEL: in divisor_too_wide_for_floats:
// PLAN-NOT: division
// PLAN: resume:
LOOP(divisor_too_wide_for_floats, u64) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    c[i] = b[i] ? a[i] / b[i] : 0;
  return 0;
}

static const u8 digits[] = "0123456789abcdefghijklmnopqrstuv";
LOOP(table, u8) {
  for (long i = 0; i < n; i++) // expected-remark {{table}}
    b[i] = digits[a[i] & 31];
  return 0;
}

// The table may be shorter than its index's range, and end with its page.
LOOP(table_behind_a_pointer, u8) {
  const u8 *table = a + n - (n < 4 ? n : 4);
  for (long i = 0; i < n; i++)
    c[i] = c[i] % (a + n - table);
  for (long i = 0; i < n; i++) // expected-remark {{table}}
    b[i] = table[c[i] & 15];
  return 0;
}

// The loop may read none of the table, which is then not there.
// PLAN-LABEL: in table_under_a_mask:
// PLAN-NOT: lookup
// PLAN: resume:
LOOP(table_under_a_mask, u8) {
  const u8 *table = a + n;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    if (c[i] > k + 255)
      b[i] = table[c[i] & 15];
  return 0;
}

static const u32 words[19] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8};
LOOP(table_of_words, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{table}}
    b[i] = words[a[i] % 19];
  return 0;
}

LOOP(table_that_changes, u8, .overlaps = 1) {
  for (long i = 0; n >= 16 && i < n; i++) // expected-remark {{table}}
    b[i] = a[c[i] & 15] + 1;
  return 0;
}

LOOP(table_with_a_period, u8) {
  u64 period = k % 16 % n + 1;
  for (u64 i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = c[i] ^ a[i % period];
  return 0;
}

LOOP(square_root_sets_errno, float) {
  for (long i = 0; i < n; i++) // expected-remark {{rare case}}
    b[i] = sqrtf(a[i]);
  return 0;
}

LOOP(rounding, float) {
  long sum = 0;
  for (long i = 0; i < n; i++) // expected-remark {{rare case}}
    sum ^= lrintf(a[i]) + i;
  return sum;
}

// The flag on the RUN line makes these casts saturate.
LOOP(saturating_casts, float) {
  u64 sum = 0;
  for (long i = 0; i < n; i++) // expected-remark {{saturating cast}}
    sum += (int)a[i] ^ (u32)b[i] ^ (short)c[i] * i ^ (u8)a[i];
  return sum;
}

// PLAN-LABEL: in saturating_cast_to_64_bits:
// PLAN-NOT: saturating cast
// PLAN: resume:
LOOP(saturating_cast_to_64_bits, double) {
  u64 sum = 0;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    sum += (long)a[i];
  return sum;
}

LOOP(other_functions_may_set_errno, float) {
  for (long i = 0; i < n; i++)
    b[i] = logf(a[i]); // expected-remark {{it calls logf}}
  return 0;
}

// PLAN-LABEL: in narrow_arithmetic:
// PLAN-NOT: i32
// PLAN: resume:
LOOP(narrow_arithmetic, u8) {
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    int x = a[i], y = b[i], distance = x > y ? x - y : y - x;
    c[i] = distance + ((x + y + 1) >> 1) + (x - y < 3);
  }
  return 0;
}

// The bits above the eighth matter here.
LOOP(wide_intermediate, int8_t) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    c[i] = (a[i] * b[i] >> 7) + (a[i] + 200 > (u8)b[i]) + ((u32)a[i] >> 3);
  return 0;
}

LOOP(narrow_comparison, int8_t) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    c[i] = ((u8)a[i] < b[i]) + 2 * (a[i] + 1 > b[i]) + 4 * ((u32)a[i] < (u32)b[i] + 1);
  return 0;
}

LOOP(no_new_fma, float) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    c[i] = a[i] * b[i] + c[i] / 3;
  return 0;
}

static const u16 classes[256] = {['0' ... '9'] = 0x100, ['A' ... 'Z'] = 0x101, ['_'] = 0x102, [200 ... 230] = 0x104, [7] = 1};
static u8 changing_classes[256] = {['0' ... '9'] = 1};

// PLAN-LABEL: in class_from_a_table:
// PLAN-COUNT-2: = pick
LOOP(class_from_a_table, u8) {
  long count = 0;
  for (long i = 0; i < n; i++) // expected-remark {{table}}
    count += classes[a[i]] >> 8 == 1 && a[i] != '5';
  return count;
}

// PLAN-LABEL: in class_from_a_mask:
// PLAN-COUNT-2: = pick
LOOP(class_from_a_mask, u8) {
  for (long i = k; i < n; i++) // expected-remark {{early exit, table}}
    if (a[i] < 64 && 0x100002600 >> a[i] & 1)
      return i;
  return -1;
}

// PLAN-LABEL: in class_from_a_variable:
// PLAN-NOT: = pick
// PLAN: = lookup
LOOP(class_from_a_variable, u8) {
  changing_classes[k & 255] ^= 1;
  for (long i = 0; i < n; i++) // expected-remark {{table}}
    if (changing_classes[a[i]])
      return i;
  return -1;
}

// One table is only tested, and becomes a bitmap. The other's value is needed too.
LOOP(classes_as_a_bitmap, u8) {
  static u8 tested[100], used[256];
  for (long i = 0; i < n; i++)
    tested[i % 100] = used[b[i]] = c[i];
  long count = 0;
  for (long i = 0; i < n; i++) // expected-remark {{table}}
    count += ((tested[a[i] % 100] & 6) == 2) + (used[a[i]] != 3 ? used[a[i]] : 0);
  return count;
}
