// What the programmer has asked for is respected. Each loop here is vectorized when nothing is asked.
// RUN: %clang -O2 -march=x86-64-v3 -Rpass=lathe -Rpass-missed=lathe -Xclang -verify=both,default -c %s -o %t.o
// RUN: LATHE_OPTIONS='force;verify' %clang -O2 -march=x86-64-v3 -Rpass=lathe -Rpass-missed=lathe \
// RUN:   -Xclang -verify=both,forced -c %s -o %t.o

#define SEARCH                                                                                                         \
  for (long i = 0; i < n; i++)                                                                                         \
    if (a[i] > 7)                                                                                                      \
      return i;                                                                                                        \
  return -1

long plain(float *a, long n) { SEARCH; } // both-remark {{vectorized loop (vf=8}}

long turned_off(int *a, long n) {
#pragma clang loop vectorize(disable)
  SEARCH; // both-remark {{a pragma turns vectorization off}}
}

long one_lane(int *a, long n) {
#pragma clang loop vectorize_width(1)
  SEARCH; // both-remark {{a pragma turns vectorization off}}
}

long chosen_width(int *a, long n) {
#pragma clang loop vectorize_width(4) interleave_count(3)
  SEARCH; // both-remark {{vectorized loop (vf=4, uf=3}}
}

void turned_off_inside(float *restrict a, float *b, long n) {
  for (long x = 0; x < n; x++) // both-remark {{a pragma turns vectorization off}} both-remark {{nest not restructured: a pragma}}
#pragma clang loop vectorize(disable)
    for (long y = 0; y < n; y++) // both-remark {{a pragma turns vectorization off}}
      a[x] += b[y * n + x];
}

__attribute__((optnone, noinline)) long not_optimized(int *a, long n) { SEARCH; }

// default-remark@+2 {{cold, or its function is optimized for size}}
// forced-remark@+1 {{vectorized loop}}
__attribute__((minsize)) long small(int *a, long n) { SEARCH; }

// default-remark@+2 {{cold, or its function is optimized for size}}
// forced-remark@+1 {{vectorized loop}}
__attribute__((cold)) long cold(int *a, long n) { SEARCH; }

long is_volatile(volatile int *a, long n) { SEARCH; } // both-remark {{a volatile, atomic or non-temporal access}}

long is_atomic(_Atomic int *a, long n) { SEARCH; } // both-remark {{a volatile, atomic or non-temporal access}}

// both-remark@+1 {{no vector registers}}
__attribute__((target("general-regs-only"))) long no_vector_unit(int *a, long n) { SEARCH; }

// A lane past the exit might raise an exception.
long reads_the_environment(float *a, long n) {
#pragma STDC FENV_ACCESS ON
  SEARCH; // both-remark {{loop not vectorized}}
}
