// Loops that would mean something else in a version for another processor.
// RUN: %clang -O2 -fno-math-errno -fveclib=libmvec -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=.lathe.
// RUN: env LATHE_OPTIONS='force;only=plain|overlapping' %clang -O2 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not='overlapping{{.*}}.lathe'

#define SCALE_ALL for (long i = 0; i < n; i++) a[i] *= 77

// CHECK: call {{.*}} @plain.lathe.0.avx2
void plain(int *a, long n) { SCALE_ALL; }

__attribute__((target_clones("avx2", "default"))) void cloned(int *a, long n) { SCALE_ALL; }
__attribute__((section(".init.text"))) void starting(int *a, long n) { SCALE_ALL; }
__attribute__((target("no-avx2"))) void turned_off(int *a, long n) { SCALE_ALL; }

// It runs at the speed of memory at every level, and the choice would cost its caller registers.
int strided_dot(const int *a, const int *b, long n, long s, long t) {
  int sum = 0;
  for (long i = 0; i < n; i++)
    sum += a[i * s] * b[i * t];
  return sum;
}

// With AVX2's costs, LLVM would make all the wide stores of a block before the narrow ones.
void overlapping(char *restrict to, const unsigned *from, unsigned char *restrict flags, long n) {
  for (long i = 0; i < n; i++) {
    unsigned high = from[i] * 77 >> 16;
    __builtin_memcpy(to + 2 * (n - i), &high, 4);
    to[2 * (n - i)] = flags[i];
  }
}

void overlapping_by_another_name(char *restrict to, const unsigned *from, unsigned char *restrict flags, long n) {
  char *cursor = to + 2 * n;
  for (long i = 0; i < n; i++, cursor -= 2) {
    unsigned high = from[i] * 77 >> 16;
    __builtin_memcpy(to + 2 * (n - i), &high, 4);
    *cursor = flags[i];
  }
}

// In a version the vectors would go to the fill, which gains nothing there.
void decode_runs(unsigned *restrict to, const unsigned char *from, const unsigned *palette, long n) {
  for (long i = 0; i < n; i++) {
    unsigned code = from[i];
    *to++ = palette[code];
    if (code > 250)
      for (int left = from[++i]; left > 0; left--)
        *to++ = code;
  }
}

// The order of this sum follows the width.
float loose_sum(const float *a, long n) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (long i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

// The library's variants round differently at each width.
void sines(float *a, long n) {
  for (long i = 0; i < n; i++)
    a[i] = __builtin_sinf(a[i]);
}

// Assembly may depend on its frame, and on the registers that the function's features have.
void has_assembly(int *restrict a, const int *b, long n) {
  for (long i = 0; i < n; i++) {
    if (__builtin_expect(b[i] == 12345, 0))
      __asm__ volatile("");
    a[i] = b[i] * 77;
  }
}

void too_short(int *a, long n) {
  n &= 3;
  SCALE_ALL;
}

// CHECK: define internal {{.*}} @plain.lathe.0.avx2
