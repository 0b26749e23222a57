// Values that are assumed to be invariants or inductions, and inputs for which they are not.
// RUN: %compare
#include "loop.h"

LOOP(reloaded_factor, u32, .overlaps = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{value in memory}}
    b[i] = a[k / 2] + c[i];
  return 0;
}

// The address is valid only if the loop gets that far.
LOOP(reloaded_after_an_exit, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{value in memory}}
    if (c[i] == 0)
      return i;
    b[i] = a[c[0] ? 0 : n];
  }
  return -1;
}

// No lane takes the branch, and the address is invalid.
// PLAN-LABEL: in reloaded_under_a_mask:
// PLAN-NOT: value in memory
// PLAN: resume:
LOOP(reloaded_under_a_mask, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    if (c[i] == 0x12345)
      b[i] = a[n];
  return 0;
}

LOOP(reloaded_bound, u32, .overlaps = 1) {
  a[k / 2] = n;
  long i = 0;
  for (; i < a[k / 2]; i++) // expected-remark {{value in memory}}
    b[i] = c[i] % n;
  return i;
}

LOOP(sum_in_memory, u32, .overlaps = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{value in memory}}
    b[k / 2] += a[i];
  return 0;
}

LOOP(sum_in_memory_is_read_in_part, u32) {
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    *b += a[i];
    c[i] = ((u8 *)b)[1];
  }
  return 0;
}

// The old value must not be stored back.
LOOP(flag_that_is_never_set, u32, .is_read_only = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{value in memory}}
    if (b[i] == 0x12345)
      *a = i;
  return 0;
}

LOOP(store_that_never_happens, u32, .is_read_only = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    if (b[i] == 0x12345)
      a[i] = 1;
  return 0;
}

struct sink {
  u32 *at, *end;
};

// Nothing says that `out` can be read, so the fast path waits for an iteration that reads it. For odd `k` none does.
LOOP(push_through_a_pointer, u32) {
  struct sink room = {b, b + k}, *volatile hidden = k % 2 ? 0 : &room, *out = hidden;
  u32 limit = k % 2 ? 0 : 40;
  for (long i = 0; i < n; i++) { // expected-remark {{value in memory, packing}}
    if (a[i] % 64 >= limit)
      continue;
    if (out->at == out->end)
      return -i;
    *out->at++ = a[i];
  }
  return room.at - b;
}

LOOP(ring, u32) {
  long head = k % n;
  for (long i = 0; i < n; i++) { // expected-remark {{hidden induction}}
    b[i] = a[head];
    if (++head == n)
      head = 0;
  }
  return head;
}

// PLAN-LABEL: in ring_shorter_than_a_block:
// PLAN-NOT: hidden induction
// PLAN: resume:
LOOP(ring_shorter_than_a_block, u32) {
  u32 head = k % 5;
  for (long i = 0; n >= 5 && i < n; i++, head = (head + 1) % 5) // expected-remark {{vectorized loop}}
    b[i] = a[head];
  return head;
}

LOOP(chunks, u8) {
  long sum = 0;
  for (u64 rest = n, size; rest; a += size, rest -= size) { // expected-remark {{vectorized loop}}
    size = rest < 3 ? rest : 3;
    sum += *a * size;
  }
  return sum;
}

LOOP(remainder_index, u32) {
  for (u64 i = 0; i < n; i++) // expected-remark {{hidden induction}}
    b[i] = a[(i + k) % n];
  return 0;
}

// Only some masks are one less than a power of two.
LOOP(masked_index, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{hidden induction}}
    b[i] = a[(i + k) & (n - 1)];
  return 0;
}

LOOP(byte_index_that_wraps, u32) {
  u8 place = k;
  for (long i = 0; n >= 256 && i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = a[place++];
  return place;
}

LOOP(clamped_index, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{hidden induction}}
    b[i] = a[i + 3 < n - 1 ? i + 3 : n - 1];
  return 0;
}

LOOP(lagging_index, u32) {
  long before = n - 1;
  for (long i = 0; i < n; before = i++) // expected-remark {{vectorized loop}}
    b[i] = a[before] - a[i];
  return 0;
}

LOOP(test_on_the_index, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{hidden induction}}
    if (i < k)
      b[i] = a[i];
  return 0;
}

// PLAN-LABEL: in test_on_the_data:
// PLAN-NOT: hidden induction
// PLAN: resume:
LOOP(test_on_the_data, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    if (c[i] < i)
      b[i] = a[i];
  return 0;
}

// PLAN-LABEL: in run_time_stride:
// PLAN: require (retry never)
LOOP(run_time_stride, u32, .scale = 3) {
  long stride = k % 4;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i * stride] += a[i];
  return 0;
}

LOOP(chosen_array, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{conditional access}}
    (a[i] & 1 ? b : c)[i] = i;
  return 0;
}

// The extra store leaves the plan. Its overlap check with the other store could never pass.
// PLAN-LABEL: in escape:
// PLAN: = store
// PLAN-NOT: = store
// PLAN: resume:
LOOP(escape, u8, .scale = 2, .overlaps = 1) {
  u8 *out = a;
  for (long i = 0; i < n; i++) { // expected-remark {{rare case, hidden induction}}
    u8 byte = b[i];
    if (byte == '"' || byte == k)
      *out++ = '\\';
    *out++ = byte;
  }
  return out - a;
}

// The mask of the store to `c` is not what was assumed, so that store stays.
// PLAN-LABEL: in escape_and_mark:
// PLAN-COUNT-2: = store
// PLAN-NOT: = store
// PLAN: resume:
LOOP(escape_and_mark, u32, .scale = 2) {
  long length = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{rare case, hidden induction}}
    u32 unit = b[i];
    a[length++] = unit;
    if (unit == k)
      a[length++] = 0;
    if (unit & 1)
      c[i] = unit;
  }
  return length;
}

LOOP(unescape, u8, .overlaps = 1) {
  long length = 0;
  for (long i = 0; i < n - 1; i++) // expected-remark {{rare case, hidden induction}}
    a[length++] = b[i] == k ? b[++i] ^ 32 : b[i];
  return length;
}

LOOP(count_characters, u8) {
  long count = 0;
  for (long i = 0; i < n; count++) // expected-remark {{rare case, hidden induction}}
    i += a[i] < 250 ? 1 : a[i] < 253 ? 2 : 3;
  return count;
}

// No step is more likely than another.
LOOP(skip_records, u8) {
  long count = 0;
  for (long i = 0; i < n; count++)
    i += 1 + a[i] % 4; // expected-remark {{would read memory}}
  return count;
}

// The fast path has to come back for each row.
// PLAN-LABEL: in rows_in_one_loop:
// PLAN: cap (rare)
LOOP(rows_in_one_loop, u8) {
  unsigned long width = k + 1, height = n / width, x = 0, y = 0;
  while (y < height) { // expected-remark {{hidden induction}}
    b[y * width + x] = a[y * width + x] + y;
    int is_last = ++x >= width;
    y += is_last;
    x = is_last ? 0 : x;
  }
  return y;
}

// Only `force` takes a loop that is likely to be so short.
LOOP(parse_number, u8) {
  unsigned long number = 0;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    number = 10 * number + a[i];
  return number;
}
