// The link may take a template from another object, and still inline this file's copy, which calls this file's version.
// REQUIRES: links-bitcode
// RUN: %plain_clangxx -O1 -DOTHER -c %s -o %t.other.o
// RUN: %clangxx -O2 -flto -c %s -o %t.o
// RUN: %plain_clangxx -O2 -flto -fuse-ld=lld -Wl,-mllvm,-inline-threshold=5000 %t.other.o %t.o -o %t && %t
// RUN: llvm-nm %t | grep lathe.0.avx2

template <class T> void scale(T *values, long n) {
  for (long i = 0; i < n; i++)
    values[i] = (values[i] + T(i)) * 77;
}

#ifdef OTHER
void (*kept)(int *, long) = scale<int>;
#else
int values[1000];
volatile long length = 1000;

int main() {
  [[clang::noinline]] scale(values, 2 + length / 1000);
  static void (*const again)(int *, long) = scale<int>;
  values[1] = values[2] = 0;
  again(values, length);
  return values[999] != 999 * 77;
}
#endif
