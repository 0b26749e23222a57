// Loads that an exit needs, in lanes that the exit may cancel.
// RUN: %compare
#include "loop.h"

// The count is far too high, so only the page keeps the loads safe.
// PLAN-LABEL: in search:
// PLAN: load (page)
LOOP(search, u8, .is_terminated = 1, .is_read_only = 1) {
  for (long i = 0; i < n + 5000; i++) // expected-remark {{early exit}}
    if (a[i] == 0 || a[i] == 77)
      return i;
  return -1;
}

LOOP(sentinel, u32, .is_terminated = 1) {
  long i = 0;
  while (a[i] && a[i] != b[i]) // expected-remark {{early exit}}
    i++;
  return i;
}

LOOP(search_backwards, u16) {
  a[0] = 0;
  for (long i = n - 1;; i--)
    if (a[i] < 2) // expected-remark {{early exit}}
      return i;
}

LOOP(search_to_the_first_element, u32) {
  a[0] = 0;
  for (long i = n - 1; i > -5000; i--) // expected-remark {{early exit}}
    if (a[i] == 0)
      return i;
  return -1;
}

// The elements are not aligned to their size, so one may straddle a page.
LOOP(search_unaligned, u8, .scale = 4) {
  typedef u16 __attribute__((aligned(1), may_alias)) word;
  word *words = (word *)(a + 1);
  words[2 * n - 2] = 0;
  for (long i = 0; i < n + 5000; i++) // expected-remark {{early exit}}
    if (words[i] == 0)
      return i;
  return -1;
}

// Each array meets its page's end in another lane.
LOOP(two_alignments, u8, .is_terminated = 1) {
  long skipped = k % n;
  b[n - 1 - skipped] = 1;
  for (long i = 0; i < n + 5000; i++) // expected-remark {{early exit}}
    if ((a[i + skipped] == 0) & (b[i] == 1))
      return i;
  return -1;
}

LOOP(search_pairs, u8, .is_terminated = 1) {
  for (long i = 0;; i++)
    if (a[i] == 0 || a[i + 1] == a[i] + 50) // expected-remark {{early exit}}
      return i;
}

// PLAN-LABEL: in search_under_a_mask:
// PLAN: load (page)
// PLAN: load (neighbour)
LOOP(search_under_a_mask, u8, .is_terminated = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{early exit}}
    if (a[i] > 40 && b[i] == 7)
      return i;
  return -1;
}

// Only the mask keeps the loop inside the second array, which may be empty.
LOOP(short_array_under_a_mask, u8) {
  const u8 *rest = b + n - k;
  __builtin_memset(a + k, 0, n - k);
  for (long i = 0; i < n; i++) // expected-remark {{early exit}}
    if (a[i] && rest[i] == 77)
      return i;
  return -1;
}

LOOP(fixed_address_under_a_mask, u32) {
  const u32 *missing = b + n;
  for (long i = 0; i < n; i++)
    if (a[i] == 0x12345 && *missing == 7) // expected-remark {{would read memory}}
      return i;
  return -1;
}

static u32 known[128];
// PLAN-LABEL: in search_an_object:
// PLAN: load (object)
LOOP(search_an_object, u32) {
  for (int i = 0; i < 128; i++)
    known[i] = a[i % n];
  for (long i = k % 128; i < 128; i++) // expected-remark {{early exit}}
    if (known[i] == 5)
      return i;
  return -1;
}

// A block is larger than the object, and must still see the stores to it.
LOOP(search_a_small_object, u8) {
  u8 text[8] = {a[0], b[0], c[0], 4, 5, 6, 7, 0};
  text[k % 8] = 0;
  for (long i = 0; i < n + 5000; i++) // expected-remark {{early exit}}
    if (text[i] == 0 || text[i] == 77)
      return i;
  return -1;
}

// Past the exit the divisor is 0.
LOOP(division_after_an_exit, long, .is_terminated = 1) {
  long i = 0;
  for (; a[i] && 1000 / a[i] != 13; i++) // expected-remark {{early exit}}
    ;
  return i;
}

// Past the exit the index is out of range.
LOOP(exit_needs_a_gather, u32) {
  for (long i = 0; i < n && a[i] < n; i++)
    if (b[a[i]] == 3) // expected-remark {{would read memory that the loop itself might not read}}
      return i;
  return -1;
}

// A block would cover several pages.
LOOP(search_with_a_long_stride, u32) {
  a[0] = 0;
  for (long i = 0; i < n; i++)
    if (a[i * 1024] == 0) // expected-remark {{would read memory}}
      return i;
  return -1;
}

// Whether `b` is read in the first iteration depends on a load that is itself read ahead.
LOOP(two_conditional_loads, float) {
  for (long i = 0; i < n; i++)
    if ((i + k) % 8 != 7 && a[i] > 50 && b[i] == 0) // expected-remark {{would read memory}}
      return i;
  return -1;
}
