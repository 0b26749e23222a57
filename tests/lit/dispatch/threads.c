// Threads may race to detect the processor, and a program needs no C library for it.
// RUN: %clang -O2 -fsanitize=thread %s -o %t && %t
// RUN: llvm-nm %t | grep scale.lathe.0.avx2
// RUN: %clang -O2 -DBARE -static -nostdlib -ffreestanding %s -o %t && %t
// RUN: llvm-nm %t | grep scale.lathe.0.avx2

enum { THREADS = 8, LENGTH = 1000 };
static int rows[THREADS][LENGTH];
volatile long length = LENGTH;

__attribute__((noinline)) void *scale(void *row) {
  int *values = row;
  for (long i = 0, n = length; i < n; i++)
    values[i] = (values[i] + (int)i) * 77;
  return 0;
}

#ifdef BARE
__attribute__((force_align_arg_pointer)) void _start(void) {
  scale(rows[0]);
  __asm__ volatile("syscall" : : "a"(60), "D"(rows[0][999] != 999 * 77));
}
#else
#include <pthread.h>

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], 0, scale, rows[i]);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  return rows[THREADS - 1][999] != 999 * 77;
}
#endif
