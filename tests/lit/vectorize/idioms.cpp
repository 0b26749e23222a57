// The standard library's algorithms and containers. Exceptions must be thrown where they were.
// RUN: %compare -std=c++20 -Wno-c99-designator
#include "loop.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

// REMARK-DAG: {{^}}find: vectorized loop {{.*}}early exit
LOOP(find, int, .is_read_only = 1) { return std::find(a, a + n, b[0]) - a; }

// REMARK-DAG: {{^}}find_backwards: vectorized loop {{.*}}early exit
LOOP(find_backwards, u16) {
  return std::find(std::reverse_iterator(a + n), std::reverse_iterator(a), b[0]).base() - a;
}

// REMARK-DAG: {{^}}any_of: vectorized loop {{.*}}early exit
LOOP(any_of, float) {
  return std::any_of(a, a + n, [](float x) { return !(x > 0); });
}

// REMARK-DAG: find_with_a_side_effect{{.*}}: loop not vectorized: it calls note
LOOP(find_with_a_side_effect, int) {
  return std::find_if(a, a + n, [](int x) { return note(x), x == 0; }) - a;
}

// REMARK-DAG: {{^}}mismatch: vectorized loop {{.*}}early exit
LOOP(mismatch, u8) {
  std::copy_n(a, k, b);
  return std::mismatch(a, a + n, b).first - a;
}

// The second range ends with its page, before the first one does.
// REMARK-DAG: {{^}}mismatch_of_two_lengths: vectorized loop {{.*}}early exit
LOOP(mismatch_of_two_lengths, int) {
  std::copy_n(a, k, b + n - k);
  return std::mismatch(a, a + n, b + n - k, b + n).first - a;
}

// REMARK-DAG: {{^}}min_element: vectorized loop {{.*}}selection
LOOP(min_element, float) { return std::min_element(a, a + n) - a; }

// REMARK-DAG: {{^}}max_element: vectorized loop {{.*}}selection
LOOP(max_element, short) { return std::max_element(a, a + n) - a; }

// REMARK-DAG: {{^}}remove_if: vectorized loop {{.*}}packing
LOOP(remove_if, int) {
  return std::remove_if(a, a + n, [](int x) { return x < 20; }) - a;
}

// Keeps a vector in memory, as a member or an argument would be.
template <class T> static T &escaped(T &value) {
  T *pointer = &value;
  asm("" : "+r"(pointer) : : "memory");
  return *pointer;
}

// REMARK-DAG: {{^}}at_throws: vectorized loop {{.*}}early exit
LOOP(at_throws, u32) {
  std::vector<u32> values(a, a + k);
  try {
    for (long i = 0; i < n; i++) {
      c[i] = 1;
      b[i] = values.at(i) * 3;
    }
  } catch (const std::out_of_range &error) {
    for (const char *text = error.what(); *text; text++)
      note(*text);
  }
  return 0;
}

// REMARK-DAG: {{^}}push_back: vectorized loop {{.*}}rare case
LOOP(push_back, u32) {
  std::vector<u32> pushed;
  pushed.reserve(k / 2);
  auto &out = escaped(pushed);
  for (long i = 0; i < n; i++)
    out.push_back(a[i] ^ 3);
  std::copy(out.begin(), out.end(), b);
  return out.capacity();
}

// REMARK-DAG: {{^}}push_to_string: vectorized loop {{.*}}reordering
LOOP(push_to_string, u8) {
  std::string pushed;
  pushed.reserve(k / 2);
  auto &out = escaped(pushed);
  for (long i = 0; i < n; i++)
    out.push_back(a[i] ^ 32);
  std::copy(out.begin(), out.end(), b);
  return out.capacity() + out.c_str()[out.size()];
}

// The room is tested for each block, since a cap would stop at every few elements.
// REMARK-DAG: {{^}}push_a_few: vectorized loop {{.*}}packing
LOOP(push_a_few, u32) {
  std::vector<u32> pushed;
  auto &out = escaped(pushed);
  for (long i = 0; i < n; i++)
    if (a[i] % 64 <= k % 64)
      out.push_back(a[i] + 1);
  std::copy(out.begin(), out.end(), b);
  return out.capacity() + out.size();
}

// A byte may be part of the vector itself, so its ends are loaded again in each iteration.
// REMARK-DAG: {{^}}bytes_of_a_vector: vectorized loop {{.*}}value in memory
LOOP(bytes_of_a_vector, u8) {
  std::vector<u8> bytes(a, a + n);
  auto &own = escaped(bytes);
  for (size_t i = 0; i < own.size(); i++)
    own[i] ^= b[i];
  std::copy(own.begin(), own.end(), c);
  return 0;
}
