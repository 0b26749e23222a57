// A filter of bytes with fewer lanes than a register would stop the backend for AVX-512.
// RUN: env LATHE_OPTIONS='force;verify;vf=8' %clang -O2 -march=icelake-server -Rpass=lathe -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: vectorized loop (vf=8, {{.*}}packing

long keep(char *restrict out, const char *bytes, const long *keys, long n) {
  long kept = 0;
  for (long i = 0; i < n; i++)
    if (keys[i] > 64)
      out[kept++] = bytes[i];
  return kept;
}
