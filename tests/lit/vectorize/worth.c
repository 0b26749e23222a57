// What a loop gets depends on how likely it is to run for long.
// RUN: %clang -O2 -march=x86-64-v3 -fno-caret-diagnostics -Rpass=lathe-vectorize -Rpass-missed=lathe-vectorize -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s

#define SKIP(byte) \
  while (p != end && *p != byte) \
    p++; \
  seen(p++);
void seen(const char *);

// CHECK: :[[@LINE+1]]:{{.*}} vectorized loop (vf=32, uf=4, early exit)
void one_search(const char *p, const char *end) { SKIP(1) }

// CHECK-COUNT-8: :[[@LINE+1]]:{{.*}} vectorized loop (vf=32, uf=1, early exit)
void many_searches(const char *p, const char *end) { SKIP(1) SKIP(2) SKIP(3) SKIP(4) SKIP(5) SKIP(6) SKIP(7) SKIP(8) }

unsigned long digits(const char *p, long n) {
  unsigned long number = 0;
  // CHECK: it probably runs only about 10 iterations
  for (long i = 0; i < n; i++)
    number = 10 * number + p[i];
  return number;
}

unsigned long drain(char *restrict to, unsigned long buffer, long n) {
  // CHECK: it probably runs only about 4 iterations
  for (long i = 0; i < n; i++, buffer <<= 8)
    to[i] = buffer >> 56;
  return buffer;
}

// Unrolled, these steps fold.
unsigned short alternating(int n) {
  unsigned short number = 31;
  // CHECK: :[[@LINE+1]]:{{.*}} loop not vectorized
  for (int i = 0; i < n; i++)
    number = 65535 * number + i;
  return number;
}

unsigned hash(const char *p, long n) {
  unsigned number = 0;
  // CHECK: vectorized loop ({{.*}}checksum)
  for (long i = 0; i < n; i++)
    number = 33 * number + p[i];
  return number;
}

#define TIMES_4(code) code code code code
#define LONG_PRELUDE TIMES_4(TIMES_4(TIMES_4(TIMES_4(seen(0);))))
#define COPY_WORD \
  for (long i = 0; i < n && from[i] != ' '; i++) \
    to[i] = from[i];

// CHECK: :[[@LINE+1]]:{{.*}} vectorized loop (vf=32, uf=4, early exit
void prominent_copy(char *restrict to, const char *from, long n) { COPY_WORD }

// CHECK: :[[@LINE+1]]:{{.*}} vectorized loop (vf=32, uf=1, early exit
void buried_copy(char *restrict to, const char *from, long n) { LONG_PRELUDE COPY_WORD }

void visit_all(const char **items, long n) {
  // CHECK: it probably runs only about 2 iterations
  for (long i = 0; i < n; i++)
    if (items[i])
      seen(items[i]);
}

// CHECK: :[[@LINE+1]]:{{.*}} it is cold
void unlikely_copy(char *restrict to, const char *from, long n) { if (__builtin_expect(n > 9999, 0)) COPY_WORD }

void insisted(char *restrict to, const char *from, long n) {
  if (__builtin_expect(n > 9999, 0))
    // CHECK: :[[@LINE+2]]:{{.*}} vectorized loop
#pragma clang loop vectorize(enable)
    COPY_WORD
}

// Each of the three chains is quicker in a scalar register than in a lane.
void third_back(unsigned *a, long n) {
  // CHECK: :[[@LINE+1]]:{{.*}} loop not vectorized
  for (long i = 3; i < n; i++)
    a[i] += a[i - 3] * a[i - 3];
}

void histogram(unsigned *restrict counts, const unsigned char *a, long n) {
  // CHECK: :[[@LINE+2]]:{{.*}} loop not vectorized
  for (long i = 0; i < n; i++)
    counts[a[i]]++;
}

int last_negative(const float *a, int n) {
  int last = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} left to LLVM
  for (int i = 0; i < n; i++)
    if (a[i] < 0)
      last = i;
  return last;
}
