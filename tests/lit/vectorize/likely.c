// Likely values, brief inner loops, tests in each block, and channels that are carried in lanes.
// RUN: %compare -fno-strict-aliasing
#include "loop.h"
#include <string.h>

// PLAN-LABEL: in strides_in_bytes:
// PLAN: icmp eq {{.*}}, i64 4
LOOP(strides_in_bytes, float, .scale = 2) {
  long stride = k % 3 ? 4 : k % 2 * 8;
  asm("" : "+r"(stride));
  for (long i = 0; i < n; i++) // expected-remark {{likely value}}
    b[i] = 2 * *(float *)((char *)a + i * stride);
  return 0;
}

// Only iterations with a large value read the pointer, so there may be none to read.
LOOP(address_under_a_condition, int) {
  int *target = b, **place = k % 4 ? &target : 0, least = k % 4 ? 50 : INT32_MAX;
  asm("" : "+r"(place) : : "memory");
  for (long i = 0; i < n; i++) // expected-remark {{value in memory}}
    if (a[i] > least)
      (*place)[i] = a[i] + 1;
  return 0;
}

LOOP(planes_from_channels, u8, .scale = 9) {
  int channels = 1 + k % 9;
  asm("" : "+r"(channels));
  for (long i = 0; i < n; i++) // expected-remark {{likely value}}
    for (int channel = 0; channel < channels; channel++)
      b[channel * n + i] = a[i * channels + channel];
  return 0;
}

LOOP(channels_from_planes, u16, .scale = 4, .overlaps = 1) {
  long channels = k % 5;
  asm("" : "+r"(channels));
  for (long i = 0; i < n; i++) // expected-remark {{likely value}}
    for (long channel = 0; channel < channels; channel++)
      *b++ = a[channel * n + i];
  return 0;
}

LOOP(sum_of_channels, float, .scale = 5) {
  long channels = 1 + k % 5;
  asm("" : "+r"(channels));
  for (long i = 0; i < n; i++) { // expected-remark {{likely value}}
    float sum = 0;
    for (long channel = 0; channel < channels; channel++)
      sum += a[i * channels + channel];
    b[i] = sum;
  }
  return 0;
}

// The taps are no fields of a record.
// PLAN-LABEL: in window_of_any_length:
// PLAN-NOT: likely value
// PLAN: resume:
LOOP(window_of_any_length, float, .scale = 2) {
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long tap = 0; tap < k; tap++)
      sum += a[i + tap];
    b[i] = sum;
  }
  return 0;
}

// The phrase ends at its array's end.
LOOP(find_phrase, u8) {
  long length = 1 + k % 5 % n;
  const u8 *phrase = a + n - length;
  asm("" : "+r"(length));
  for (long i = 0; i + length <= n; i++) { // expected-remark {{rare case}}
    long matched = 0;
    while (matched < length && a[i + matched] == phrase[matched])
      matched++;
    if (matched == length)
      return i;
  }
  return -1;
}

LOOP(find_by_memcmp, u8) {
  long length = k % 7 % n;
  for (long i = 0; i + length <= n; i++) // expected-remark {{rare case}}
    if (memcmp(a + i, a + n - length, length) == 0)
      return i;
  return -1;
}

LOOP(first_greater_by_memcmp, u8) {
  long length = k % 7 % n;
  for (long i = 0; i + length <= n; i++)
    if (memcmp(a + i, a + n - length, length) > 0) // expected-remark {{calls memcmp}}
      return i;
  return -1;
}

LOOP(varints, u8, .is_terminated = 1) {
  long count = 0;
  for (long at = 0; at < n; count++) { // expected-remark {{rare case}}
    u32 value = 0, shift = 0, byte;
    do {
      byte = a[at++];
      value ^= (byte & 127) << (shift & 31);
      shift += 7;
    } while (byte & 128);
    b[count] = value ^ value >> 8;
  }
  return count;
}

// Runs of zeros are long, so the vectors go to the inner loop.
LOOP(gaps_between_values, u8) {
  long count = 0;
  for (long at = 0; at < n; at++) {
    while (at < n && a[at] == 0) // expected-remark {{early exit}}
      at++;
    b[count++] = at;
  }
  return count;
}

// PLAN-LABEL: in table_that_may_be_the_output:
// PLAN: guard (detour)
LOOP(table_that_may_be_the_output, u32, .overlaps = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{conflict test}}
    b[i] = a[c[i] % (u32)n] + 1;
  return 0;
}

LOOP(scatter_into_the_input, u16, .overlaps = 1) {
  for (long i = 0; i < n; i++) // expected-remark {{conflict test}}
    b[c[i] % (u32)n] = 3 * a[i];
  return 0;
}

LOOP(depth_from_parents, u32) {
  for (long i = 0; i < n; i++) // expected-remark {{conflict test}}
    a[i] = a[c[i] % (u32)n] + 1;
  return 0;
}

LOOP(two_halves_in_turn, int) {
  const int *front = a, *back = c + k, *middle = a + k, *end = c + n;
  asm("" : "+r"(middle), "+r"(end));
  for (long i = 0; i < n; i++) { // expected-remark {{hidden induction}}
    const int *next;
    if (front && front != middle)
      next = front++;
    else if (back != end)
      front = 0, next = back++;
    else
      break;
    b[i] = *next + 1;
  }
  return (front ? front - a : -1) + 1000 * (back - c);
}

// PLAN-LABEL: in mean_with_the_left_pixel:
// PLAN: recall
LOOP(mean_with_the_left_pixel, u8, .overlaps = 1) {
  for (long i = 3; i < n; i++) // expected-remark {{vf=3}}
    b[i] += (b[i - 3] + a[i]) / 2;
  return 0;
}

LOOP(stereo_smoothing_backwards, float) {
  for (long i = n - 5; i >= 0; i--) // expected-remark {{vf=2}}
    b[i] = a[i] + 0.5f * b[i + 2] - 0.25f * b[i + 4];
  return 0;
}

LOOP(filter_on_pixels_of_any_size, u8) {
  long size = 1 + k % 9;
  asm("" : "+r"(size));
  for (long i = size; i < n; i++) // expected-remark {{likely value}}
    a[i] += a[i - size];
  return 0;
}

LOOP(count_matches, u8) {
  long length = k % 5, found = 0;
  for (long i = 0; i + length <= n; i++) { // expected-remark {{rare case}}
    long same = 0;
    while (same < length && (a[i + same] & 1) == (b[same] & 1))
      same++;
    found += same == length;
  }
  return found;
}

// The guard is on the byte, and is no cap: the cursor is before the end all along.
// PLAN-LABEL: in lengths_that_go_on:
// PLAN: guard (rare)
LOOP(lengths_that_go_on, u8) {
  const u8 *end = a + n;
  long count = 0;
  while (a < end) { // expected-remark {{rare case}}
    unsigned length = *a;
    while (*a++ == 7 && a < end)
      length += *a;
    b[count++] = length;
  }
  return count;
}

// Each array ends where its turn does.
LOOP(two_pieces, u16) {
  for (long i = 0; i < n; i++) // expected-remark {{hidden induction}}
    c[i] += i < k ? a[n - k + i] : b[k + (n - 1 - i)];
  return 0;
}

// The chain's own comparison decides a store.
LOOP(chain_with_payload, float) {
  float level = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{serial part}}
    level *= 0.75f;
    b[i] = a[i] > level ? c[i] : -c[i];
    level = a[i] > level ? a[i] : level;
  }
  return bits_of(level);
}
