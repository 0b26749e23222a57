// Loops of the C++ library with a terminator, a bit iterator or a test for NaN.
// RUN: %compare
#include "loop.h"
#include <algorithm>
#include <string>
#include <vector>

static long noted(const std::string &text) {
  for (const char *next = text.c_str(); next <= text.c_str() + text.size(); next++)
    note(*next);
  return text.capacity();
}

// REMARK-DAG: {{^}}append_each: vectorized loop
LOOP(append_each, u8) {
  std::string text(k % 40, 'x');
  for (long i = 0; i < n; i++)
    text.push_back(a[i] ^ 32);
  return noted(text);
}

// REMARK-DAG: {{^}}append_some: vectorized loop {{.*}}packing
LOOP(append_some, u8) {
  std::string text;
  text.reserve(k);
  for (long i = 0; i < n; i++)
    if (a[i] > 40)
      text += a[i];
  return noted(text);
}

// REMARK-DAG: {{^}}bits_by_index: vectorized loop {{.*}}bitmap
LOOP(bits_by_index, int) {
  std::vector<bool> flags(n, k % 2);
  for (size_t i = k; i != n; i++)
    flags[i] = a[i] > 50;
  for (size_t i = 0; i < flags.size(); i++)
    b[i] = flags[i] ? 3 : 4;
  return 0;
}

// REMARK-DAG: {{^}}bits_by_iterator: vectorized loop {{.*}}bitmap
LOOP(bits_by_iterator, int) {
  std::vector<bool> flags(n);
  for (long i = 0; i < n; i++)
    if (a[i] > 50)
      note(flags[i] = true);
  return std::count(flags.begin() + k / 2, flags.end(), true);
}

// As Fortran's `maxloc` is compiled.
// REMARK-DAG: {{^}}first_greatest_number: vectorized loop {{.*}}selection
LOOP(first_greatest_number, float) {
  float best = a[0];
  long place = 0;
  for (long i = 0; i < n; i++)
    if ((a[i] > best) | (best != best) & (a[i] == a[i]))
      best = a[i], place = i;
  note(bits_of(best));
  return place;
}

// Here NaN can become the best again.
LOOP(greatest_or_nan, float) {
  float best = a[0];
  long place = 0;
  for (long i = 0; i < n; i++)
    if (!(a[i] <= best) | (best != best))
      best = a[i], place = i;
  note(bits_of(best));
  return place;
}
