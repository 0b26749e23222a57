// A profile replaces the guesses: which loops are hot, how long they run, and how rare their rare cases are.
// REQUIRES: reads-profiles
// DEFINE: %{remarks} = -O2 -march=x86-64-v3 -Rpass=lathe-vectorize -Rpass-missed=lathe-vectorize -fno-caret-diagnostics
// RUN: %plain_clang -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: %clang %{remarks} -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=GUESS

// RUN: %plain_clang -O2 -fprofile-generate %s -o %t.counting && env LLVM_PROFILE_FILE=%t.profraw %t.counting
// RUN: llvm-profdata merge %t.profraw -o %t.profdata
// RUN: %clang %{remarks} -fprofile-use=%t.profdata %s -o %t 2>&1 | FileCheck %s --check-prefix=KNOWN
// RUN: %t | diff %t.expected -

// RUN: printf 'buried:900000:10\n 1: 10\n 2: 900000\n 3: 900000\n 4: 10\n 5: 10\n' > %t.samples
// RUN: %clang %{remarks} -gline-tables-only -fprofile-sample-use=%t.samples %s -o %t 2>&1 | FileCheck %s --check-prefix=SAMPLED
// RUN: %t | diff %t.expected -

#include <stdio.h>

#define LOOP __attribute__((noinline))
#define TIMES_4(code) code code code code
enum { LENGTH = 20000 };
static char text[LENGTH], out[3 * LENGTH];
volatile long length = LENGTH, noise;

// GUESS-DAG: :[[@LINE+5]]:{{.*}} vectorized loop (vf=32, uf=1, early exit)
// KNOWN-DAG: :[[@LINE+4]]:{{.*}} vectorized loop (vf=32, uf=4, early exit)
// SAMPLED: :[[@LINE+3]]:{{.*}} vectorized loop (vf=32, uf=4, early exit)
LOOP long buried(const char *p, long n) {
  TIMES_4(TIMES_4(TIMES_4(TIMES_4(noise++;))))
  for (long i = 0; i < n; i++)
    if (p[i] == '!')
      return i;
  return n;
}

// GUESS-DAG: :[[@LINE+3]]:{{.*}} vectorized loop
// KNOWN-DAG: :[[@LINE+2]]:{{.*}} loop not vectorized: it is cold
LOOP long run_once(const char *p, long n) {
  for (long i = 0; i < n; i++)
    if (p[i] == '?')
      return i;
  return n;
}

// GUESS-DAG: :[[@LINE+4]]:{{.*}} vectorized loop ({{.*}}rare case
// KNOWN-DAG: :[[@LINE+3]]:{{.*}} loop not vectorized: it probably runs only about 5 iterations
LOOP long often_escaped(char *restrict to, const char *p, long n) {
  long at = 0;
  for (long i = 0; i < n; i++)
    if (p[i] == '<')
      to[at++] = '%', to[at++] = '3', to[at++] = 'C';
    else
      to[at++] = p[i];
  return at;
}

int main(void) {
  for (int i = 0; i < LENGTH; i++)
    text[i] = i % 5 ? 'a' : '<';
  long sum = run_once(text, length / 1000);
  for (int round = 0; round < 50; round++)
    text[LENGTH - 1 - round] = '!', sum += buried(text, length) + often_escaped(out, text, length);
  printf("%ld\n", sum);
}
