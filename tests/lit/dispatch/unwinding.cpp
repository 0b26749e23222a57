// An exception leaves a version with all earlier stores done, and runs each destructor once.
// RUN: %plain_clangxx -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: %clangxx -O2 %s -o %t && %on_each_cpu %t
// RUN: llvm-nm %t | FileCheck %s
// CHECK: _Z5scale{{.*}}.lathe.0.avx2

#include <cstdio>
#include <initializer_list>

struct Guard {
  const long &progress;
  ~Guard() { std::printf("left at %ld\n", progress); }
};

__attribute__((noinline)) void inspect(int value) {
  if (value == -2)
    throw value;
}

__attribute__((noinline)) void scale(int *__restrict out, const int *in, long n) {
  long i = 0;
  Guard guard{i};
  for (; i < n; i++) {
    if (__builtin_expect(in[i] < 0, 0))
      inspect(in[i]);
    out[i] = in[i] * 77;
  }
}

int main() {
  static int in[500], out[500];
  for (int bad : {0, 70, 333, 499}) {
    for (int i = 0; i < 500; i++)
      in[i] = i == bad ? -2 : i == 200 ? -1 : i, out[i] = 0;
    try {
      scale(out, in, 500);
    } catch (int value) {
      long sum = 0;
      for (int stored : out)
        sum += stored;
      std::printf("caught %d, sum %ld\n", value, sum);
    }
  }
}
