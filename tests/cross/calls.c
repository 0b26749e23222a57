/* The main program of `scripts/abicheck run`, included after `received` and CALLS are defined. */
#ifdef __wasm__
__attribute__((import_module("env"), import_name("put")))
#endif
void put(const char *, __SIZE_TYPE__) __asm__("put");
int test_main(void) __asm__("test_main");

/* Backends move some 16-bit floats through `float`. These are exact only for that round trip. */
#if defined __x86_64__ && defined __clang__
__bf16 __truncsfbf2(float) __asm__("__truncsfbf2");
__bf16 __truncsfbf2(float wide) { return (union { float wide; __bf16 halves[2]; }){wide}.halves[1]; }
#elif defined __aarch64__ && !defined __ARM_FP
unsigned __extendhfsf2(unsigned short half) { return (half & 0x8000u) << 16 | ((half & 0x7fffu) + (112 << 10)) << 13; }
unsigned short __truncsfhf2(unsigned wide) { return (wide >> 16 & 0x8000) | ((wide << 1 >> 14) - (112 << 10)); }
#endif

__attribute__((noinline)) static void report(unsigned start, unsigned size) {
  put("\n", 1);
  put(received + start, size);
}

int test_main(void) {
  CALLS
  return 0;
}
