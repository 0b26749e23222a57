// The intrinsics whose form differs between versions of LLVM, which `verify` hands to LLVM's verifier.
// DEFINE: %{compile} = env LATHE_OPTIONS='force;verify' %clang -O2 -Rpass=lathe-vectorize -fno-caret-diagnostics -S %s -o %t
// RUN: %{compile} --target=x86_64-linux-gnu -march=x86-64-v4 2>&1 | FileCheck %s
// RUN: %{compile} --target=aarch64-linux-gnu -march=armv9-a 2>&1 | FileCheck %s
// RUN: %{compile} --target=riscv64-linux-gnu -march=rv64gcv 2>&1 | FileCheck %s
// CHECK-COUNT-5: vectorized loop

void masked(int *restrict to, int *from, int *keep, long count) {
  for (long i = 0; i < count; i++)
    if (keep[i]) to[i] = from[i];
}

void indexed(int *restrict to, int *from, int *places, long count) {
  for (long i = 0; i < count; i++)
    if (places[i] > 0) to[places[i]] = from[places[i]];
}

long packed(int *restrict to, int *from, long count) {
  long kept = 0;
  for (long i = 0; i < count; i++)
    if (from[i] > 0) to[kept++] = from[i];
  return kept;
}

void spliced(int *restrict to, int *from, long count) {
  int previous = 0;
  for (long i = 0; i < count; i++) {
    to[i] = from[i] - previous;
    previous = from[i];
  }
}

long first_fault(int *values, long count) {
  long i = 0;
  while (i < count && values[i] != 7) i++;
  return i;
}
