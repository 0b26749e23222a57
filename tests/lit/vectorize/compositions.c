// Recurrences whose steps compose, and their near misses.
// RUN: %compare
#include "loop.h"

// PLAN-LABEL: in hash_under_a_condition:
// PLAN: compose affine
LOOP(hash_under_a_condition, u8) {
  u32 h = k;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    if (a[i] > ' ')
      h = (h << 5) - h + a[i];
  return h;
}

LOOP(every_hash, u16) {
  u32 h = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = (h = h * 33 + a[i]) >> 9;
  return h;
}

LOOP(generator_of_31_bits, u32) {
  u32 x = k % 2 ? k : -k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = (x = (x * 1103515245 + 12345) & 0x7fffffff) >> 16;
  return x;
}

// The low bits that the mask drops do not come back.
// PLAN-LABEL: in mask_in_the_middle:
// PLAN-NOT: compose
// PLAN: resume:
LOOP(mask_in_the_middle, u32) {
  u32 x = k;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = x = (x * 5 & 0xfff) + a[i];
  return x;
}

// PLAN-LABEL: in generator_modulo_a_prime:
// PLAN: compose affine modulo 2147483647
LOOP(generator_modulo_a_prime, u32) {
  u64 x = k % 5 ? k : 2147483647 + k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = x = (x * 16807 + 11) % 2147483647;
  return x;
}

LOOP(hash_of_signed_characters, int8_t) {
  long h = k;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    h = (h * 131 + a[i]) % 1000000007;
  return h;
}

LOOP(product_modulo_a_prime, u16) {
  u64 product = 1;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    product = product * (a[i] | 1) % 998244353;
  return product;
}

// The product wraps before it is reduced.
// PLAN-LABEL: in product_that_wraps:
// PLAN-NOT: compose
// PLAN: resume:
LOOP(product_that_wraps, u32) {
  u32 x = k;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = x = (x * 16807 + 1) % 1000003;
  return x;
}

LOOP(sum_that_subtracts_its_modulus, u32) {
  u32 sum = k % 7 ? k : 2000000000;
  for (long i = 0; i < n; i++) { // expected-remark {{checksum}}
    sum += a[i];
    if (sum >= 1000000007)
      sum -= 1000000007;
  }
  return sum;
}

LOOP(phases, int) {
  int phase = k;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    phase += a[i];
    if (phase >= 360)
      phase -= 360;
    b[i] = phase;
  }
  return phase;
}

// PLAN-LABEL: in sum_that_subtracts_too_little:
// PLAN-NOT: urem
// PLAN: resume:
LOOP(sum_that_subtracts_too_little, int) {
  int sum = k;
  for (long i = 0; i < n; i++) { // expected-remark {{vectorized loop}}
    sum += a[i] & 127;
    b[i] = sum = sum > 360 ? sum - 360 : sum;
  }
  return sum;
}

// PLAN-LABEL: in sums_between_zeros:
// PLAN: compose segmented add
LOOP(sums_between_zeros, u32) {
  u32 run = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = run = a[i] > 9 ? run + a[i] : 0;
  return run;
}

LOOP(least_in_each_group, short) {
  short least = k;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    short x = a[i];
    b[i] = least = c[i] > 80 ? x : x < least ? x : least;
  }
  return least;
}

LOOP(fill_forward, float) {
  float last = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = last = a[i] > 30 ? a[i] : last;
  return bits_of(last);
}

LOOP(drain_under_a_condition, u32) {
  u32 left = k * 600;
  for (long i = 0; i < n; i++) { // expected-remark {{saturating sum}}
    u32 x = a[i];
    if (b[i] > 40)
      left = left > x ? left - x : 0;
  }
  return left;
}

// Some of the data wraps, which the check of each lane finds.
// PLAN-LABEL: in envelope:
// PLAN: compose add smax
// PLAN: guard (detour)
LOOP(envelope, int) {
  int level = k;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    int decayed = (u32)level - 3;
    b[i] = level = a[i] > decayed ? a[i] : decayed;
  }
  return level;
}

LOOP(best_span, u32) {
  int sum = 0, best = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    sum = sum + a[i] - 50;
    sum = sum < 0 ? 0 : sum;
    best = sum > best ? sum : best;
  }
  return best;
}

LOOP(level_between_bounds, int8_t) {
  long level = k % 9 ? k : k << 32;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    level += a[i] - 50;
    b[i] = level = level < -100 ? -100 : level > 100 ? 100 : level;
  }
  return level;
}

// PLAN-LABEL: in crc_by_bits:
// PLAN: carryless
LOOP(crc_by_bits, u8) {
  u16 crc = k;
  for (long i = 0; i < n; i++) { // expected-remark {{checksum}}
    crc ^= a[i] << 8;
#pragma unroll
    for (int bit = 0; bit < 8; bit++)
      crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
  }
  return crc;
}

LOOP(crc_of_words_by_masks, u16) {
  u64 crc = ~k;
  for (long i = 0; i < n; i++) { // expected-remark {{checksum}}
    crc ^= a[i];
#pragma unroll
    for (int bit = 0; bit < 16; bit++)
      crc = crc >> 1 ^ (0xc96c5795d7870f42 & -(crc & 1));
  }
  return crc;
}

#define NIBBLES                                                                                                        \
  0x0000, 0xcc01, 0xd801, 0x1400, 0xf001, 0x3c00, 0x2800, 0xe401, 0xa001, 0x6c00, 0x7800, 0xb401, 0x5000, 0x9c01, 0x8801
LOOP(crc_by_table, u8) {
  static const u16 table[16] = {NIBBLES, 0x4400};
  u32 crc = k % 3 ? k : -k;
  for (long i = 0; i < n; i++) { // expected-remark {{checksum}}
    crc = crc >> 4 ^ table[(crc ^ a[i]) & 15];
    crc = crc >> 4 ^ table[(crc ^ a[i] >> 4) & 15];
  }
  return crc;
}

LOOP(table_with_one_wrong_entry, u8) {
  static const u16 table[16] = {NIBBLES, 0x4401};
  u32 crc = k;
  for (long i = 0; i < n; i++)
    crc = crc >> 4 ^ table[(crc ^ a[i]) & 15]; // expected-remark {{needs a value from the one before}}
  return crc;
}

LOOP(xorshift, u32) {
  u32 x = k + 1;
  for (long i = 0; i < n; i++) { // expected-remark {{scan}}
    b[i] = a[i] ^ x;
    x ^= x << 13, x ^= x >> 17, x ^= x << 5;
  }
  return x;
}

LOOP(shift_register, u8) {
  u16 bits = k;
  for (long i = 0; i < n; i++) // expected-remark {{scan}}
    b[i] = bits = bits >> 1 | (~(bits ^ bits >> 2 ^ bits >> 3 ^ bits >> 5) & 1) << 15;
  return bits;
}

LOOP(hysteresis, float) {
  int is_on = k % 3;
  long starts = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{state machine}}
    int was_on = is_on;
    is_on = a[i] > (is_on ? 20 : 80);
    starts += is_on && !was_on;
  }
  return 4 * starts + is_on;
}

// The scalar loop does not read a byte that is escaped.
LOOP(separators_outside_quotes, u8) {
  long count = 0;
  int is_quoted = 0, is_escaped = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{state machine}}
    if (is_escaped)
      is_escaped = 0;
    else if (a[i] == 3)
      is_escaped = 1;
    else if (a[i] == 1)
      is_quoted = !is_quoted;
    else if (a[i] == 2 && !is_quoted)
      count++;
  }
  return 4 * count + 2 * is_quoted + is_escaped;
}

// PLAN-LABEL: in strip_comments:
// PLAN: i32 = compose automaton
LOOP(strip_comments, u8) {
  enum { CODE, SLASH, COMMENT, STAR } state = CODE;
  for (long i = 0; i < n; i++) { // expected-remark {{state machine}}
    u8 x = a[i];
    switch (state) {
    case CODE: state = x == 1 ? SLASH : CODE; break;
    case SLASH: state = x == 2 ? COMMENT : x == 1 ? SLASH : CODE; break;
    case COMMENT: state = x == 2 ? STAR : COMMENT; break;
    case STAR: state = x == 1 ? CODE : x == 2 ? STAR : COMMENT; break;
    }
    b[i] = state >= COMMENT ? ' ' : x;
  }
  return state;
}

// PLAN-LABEL: in automaton_by_table:
// PLAN: i64 = compose automaton
LOOP(automaton_by_table, u8) {
  static const u8 next[6][4] = {{0, 1, 2, 0}, {3, 1, 0, 4}, {2, 5, 2, 0}, {1, 1, 4, 3}, {0, 4, 5, 2}, {5, 3, 0, 1}};
  u32 state = k % 6, accepted = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{state machine}}
    state = next[state][a[i] >> 6 ? 3 : a[i] >> 5 ? 2 : a[i] > 1];
    accepted += state == 5;
  }
  return 8L * accepted + state;
}

LOOP(two_bit_counter, int) {
  int confidence = k % 5, misses = 0;
  for (long i = 0; i < n; i++) { // expected-remark {{state machine}}
    int is_taken = a[i] > b[i];
    misses += is_taken != confidence > 1;
    confidence += is_taken ? confidence < 3 : -(confidence > 0);
  }
  return 8L * misses + confidence;
}

// PLAN-LABEL: in too_many_states:
// PLAN-NOT: compose
// PLAN: resume:
LOOP(too_many_states, u8) {
  int state = 0;
  for (long i = 0; i < n; i++) // expected-remark {{vectorized loop}}
    b[i] = state = a[i] > 1 ? state == 8 ? 0 : state + 1 : state / 2;
  return state;
}

// PLAN-LABEL: in sums_of_three_channels:
// PLAN: at distance 3
LOOP(sums_of_three_channels, u8) {
  for (long i = 3; i < n; i++) // expected-remark {{scan}}
    a[i] += a[i - 3];
  return 0;
}

LOOP(echo_backwards, u16, .overlaps = 1) {
  for (long i = n - 5; i >= 0; i--) // expected-remark {{scan}}
    b[i] = 3 * b[i + 4] + a[i];
  return 0;
}

// PLAN-LABEL: in mean_with_the_left:
// PLAN-NOT: compose
// PLAN: resume:
LOOP(mean_with_the_left, u8) {
  for (long i = 4; i < n; i++) // expected-remark {{vectorized loop}}
    a[i] += (a[i - 4] + b[i]) / 2;
  return 0;
}

// A scan has no form for the six lanes that the copy would like.
static void scan_and_copy(u32 *restrict factors, u32 *restrict products, long n) {
  for (long i = 8; i < n; i++) { // expected-remark {{vf=4}}
    products[i - 5] = (factors[i - 8] | 1) * products[i - 6];
    factors[i] = factors[i - 6];
  }
}

LOOP(scan_beside_six_channels, u32) {
  scan_and_copy(a, b, n);
  return 0;
}

// The products need 8 lanes, and the other array allows only 5.
LOOP(channels_beside_a_nearer_dependence, u32) {
  for (long i = 8; i < n; i++) { // expected-remark {{serial part}}
    b[i - 5] = 1;
    a[i] = a[i - 8] * a[i - 8] + b[i - 8];
    b[i] = a[i];
  }
  return 0;
}

// An automaton whose steps are all the same.
LOOP(short_orbit, int) {
  int x = 3;
  for (long i = 0; i < n; i++) // expected-remark {{state machine}}
    b[i] = x = (x * 31 + 12345) & 254;
  return x;
}

// The left cell is read only where the letters differ.
LOOP(common_subsequence, u16) {
  const u16 *restrict above = a, *restrict letters = c;
  for (long i = 1; i < n; i++) { // expected-remark {{scan}}
    u16 cell = above[i - 1] + 1;
    if (letters[i] & 3)
      cell = above[i] > b[i - 1] ? above[i] : b[i - 1];
    b[i] = cell;
  }
  return 0;
}

// Some factors are too large, and make the product wrap.
LOOP(product_of_wide_residues, u64) {
  u64 product = 1;
  for (long i = 0; i < n; i++) // expected-remark {{checksum}}
    product = (product * a[i] + 1) % 1000000007;
  return product;
}
