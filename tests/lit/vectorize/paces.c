// Bitmaps, addresses that move by a fraction of an element, and their near misses.
// RUN: %compare -fno-strict-aliasing
#include "loop.h"

// PLAN-LABEL: in default_where_clear:
// PLAN: load-bit (lowest first)
LOOP(default_where_clear, u32) {
  const u8 *valid = (u8 *)c;
  for (unsigned long i = 0; i < n; i++) { // expected-remark {{bitmap}}
    u32 value = a[i];
    b[i] = valid[(k + i) / 8] >> (k + i) % 8 & 1 ? value : 7;
  }
  return 0;
}

// PLAN-LABEL: in pixels_from_the_highest_bit:
// PLAN: load-bit (highest first)
LOOP(pixels_from_the_highest_bit, u8) {
  for (int i = k; i < n; i++) // expected-remark {{bitmap}}
    b[i] = a[i / 8] & 0x80 >> (i & 7) ? 255 : 0;
  return 0;
}

LOOP(sum_by_words_of_bits, u64) {
  u64 sum = 0;
  for (long i = k; i < n; i++) // expected-remark {{bitmap}}
    sum += (c[i >> 6] >> (i & 63) & 1) * a[i];
  return sum;
}

static const u8 masks[] = {1, 2, 4, 8, 16, 32, 64, 128};

LOOP(count_by_a_table_of_masks, u8) {
  long count = 0;
  for (long i = k; i < 8 * n; i++) // expected-remark {{bitmap}}
    count += (a[i >> 3] & masks[i & 7]) != 0;
  return count;
}

// PLAN-LABEL: in bit_of_another_index:
// PLAN: spread
LOOP(bit_of_another_index, u8) {
  for (long i = 0; i < n; i++) // expected-remark {{fractional stride}}
    b[i] = a[i >> 3] >> (i + k & 7) & 1;
  return 0;
}

// PLAN-LABEL: in mark:
// PLAN: store-bit (lowest first)
LOOP(mark, int, .overlaps = 1) {
  u8 *bits = (u8 *)b;
  for (unsigned long i = 0; i < n; i++) // expected-remark {{bitmap}}
    bits[i / 8] |= (a[i] < 50) << i % 8;
  return 0;
}

// The bitmap is read-only, and no bit of it is ever set.
LOOP(mark_none, u16, .is_read_only = 1) {
  for (long i = k; i < n; i++) // expected-remark {{bitmap}}
    if (b[i] == 12345 && n < 5)
      a[i >> 4] |= 1 << (i & 15);
  return 0;
}

LOOP(set_or_clear, u8) {
  for (long i = k; i < n; i++) { // expected-remark {{bitmap}}
    if (a[i] > 50)
      b[i >> 3] |= 0x80 >> (i & 7);
    else if (c[i] > 20)
      b[i >> 3] &= ~(0x80 >> (i & 7));
  }
  return 0;
}

LOOP(copy_bits, u8) {
  for (long i = 0; i < 7 * n; i++) { // expected-remark {{bitmap}}
    u8 is_set = a[(i + k) >> 3] >> ((i + k) & 7) & 1;
    b[i >> 3] ^= (-is_set ^ b[i >> 3]) & masks[i & 7];
  }
  return 0;
}

// PLAN-LABEL: in sets_two_bits:
// PLAN-NOT: store-bit
LOOP(sets_two_bits, u8) {
  for (long i = 0; i < n; i++)
    b[i >> 3] |= (a[i] & 3) << (i & 7);
  return 0;
}

// PLAN-LABEL: in nibbles:
// PLAN: spread (/ 2 * 1)
LOOP(nibbles, u8, .overlaps = 1) {
  for (long i = k; i < n; i++) // expected-remark {{fractional stride}}
    b[i] = a[i >> 1] >> 4 * (i & 1) & 15;
  return 0;
}

LOOP(thirds, float) {
  for (unsigned i = 0; i < n; i++) // expected-remark {{fractional stride}}
    b[i] = a[(i + k) / 3] + c[i];
  return 0;
}

LOOP(scale_of_each_block, float) {
  for (long i = k; i < n; i++) // expected-remark {{fractional stride}}
    b[i] = a[i] * c[i >> 5];
  return 0;
}

LOOP(twelve_bits, u16) {
  const u8 *packed = (u8 *)a;
  for (unsigned long i = 0; i < n; i++) { // expected-remark {{fractional stride}}
    u16 word;
    __builtin_memcpy(&word, packed + i * 3 / 2, 2);
    b[i] = word >> 4 * (i & 1) & 0xfff;
  }
  return 0;
}

// The last word ends at the array's end, for some widths.
LOOP(fields_of_any_width, u32) {
  unsigned long width = k % 33;
  const u8 *packed = (u8 *)(a + n) - 4 - (n - 1) * width / 8;
  for (unsigned long i = 0; i < n; i++) { // expected-remark {{fractional stride}}
    u32 word;
    __builtin_memcpy(&word, packed + i * width / 8, 4);
    b[i] = word >> i * width % 8;
  }
  return 0;
}

LOOP(fields_in_long_words, u64) {
  unsigned width = k % 64, bit = 0;
  for (long i = 0; i < n; i++, bit += width) // expected-remark {{fractional stride}}
    b[i] = a[bit >> 6] >> (bit & 63);
  return bit;
}

LOOP(pack_nibbles, u8, .overlaps = 1) {
  for (unsigned long i = 0; i < n; i++) // expected-remark {{period}}
    b[i / 2] |= (a[i] & 15) << 4 * (i % 2);
  return 0;
}

LOOP(sums_of_three, float) {
  for (unsigned long i = 0; i < n; i++) // expected-remark {{period}}
    b[i / 3] += a[i];
  return 0;
}

LOOP(pack_bits_in_a_register, u8) {
  u8 byte = k, *out = b;
  int filled = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{period}}
    byte |= (a[i] > 50) << filled;
    if (++filled == 8)
      *out++ = byte, byte = filled = 0;
  }
  return (out - b) << 16 | filled << 8 | byte;
}

LOOP(pack_pairs_by_index, u16) {
  u32 word = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{period}}
    word |= (a[i] & 3) << 2 * (i & 3);
    if ((i & 3) == 3)
      b[i >> 2] = word, word = 0;
  }
  return word;
}

// The phase is not known, so the copies could not be told apart.
LOOP(pack_from_any_phase, u8) {
  u8 byte = 0;
  for (unsigned long i = k; i < n; i++) {
    byte |= (a[i] > 50) << i % 8;
    if (i % 8 == 7)
      b[i / 8] = byte, byte = 0;
  }
  return byte;
}

LOOP(fields_across_words, u32) {
  unsigned long width = 1 + k % 31;
  const u32 *words = a + n - (n * width + 31) / 32;
  for (unsigned long i = 0; i < n; i++) { // expected-remark {{fractional stride}}
    unsigned long word = i * width / 32, shift = i * width % 32;
    u32 field = words[word] >> shift;
    if (shift + width > 32)
      field |= words[word + 1] << (32 - shift);
    b[i] = field;
  }
  return 0;
}

// With an `int` for the index, LLVM masks the quotient.
LOOP(bits_by_int_index, u8, .overlaps = 1) {
  for (int x = 0; x < (int)n; x++) // expected-remark {{bitmap}}
    b[x] = a[x >> 3] & 0x80 >> (x & 7) ? 3 : 9;
  return 0;
}

// This mask makes the index start again.
LOOP(bits_of_a_pattern, u8) {
  for (int x = 0; x < (int)n; x++)
    b[x] = a[x >> 3 & 3] & 0x80 >> (x & 7) ? 3 : 9;
  return 0;
}

// A block's span is no power of two.
LOOP(twelve_bit_fields, u8, .scale = 2) {
  for (unsigned long i = k % 4; i < n; i++) // expected-remark {{fractional stride}}
    b[i] = (a[12 * i / 8] << 8 | a[12 * i / 8 + 1]) >> (4 - 12 * i % 8);
  return 0;
}

// The byte is wanted whole too, after the loop.
LOOP(bit_and_its_byte, u8) {
  for (unsigned long i = 0; i < n - k; i++) {
    b[0] = (a[(i + k) / 8] & 1 << ((i + k) & 7)) != 0;
    c[0] = a[(i + k) / 8];
  }
  return 0;
}
