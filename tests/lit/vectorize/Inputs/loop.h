// LOOP(name, T) { .. } defines `long name(T *a, T *b, T *c, long n, long k)` for the driver to run.
// Each array has exactly `n` elements and touches an unreadable page; `k` is from 0 to `n`.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define C_FUNCTION extern "C" __attribute__((flatten))
#else
#define C_FUNCTION
#endif

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef long loop_function(void *, void *, void *, long, long);

struct loop {
  const char *name;
  loop_function *run;
  int size, is_float;
  // The settings that LOOP takes after the type.
  int scale;         // The arrays have this many times `n` elements.
  int overlaps;      // `a` and `b` are also tried a few elements apart.
  int is_terminated; // The last element of `a` is 0.
  int is_read_only;  // So are the pages of `a`.
};

#define LOOP(name, T, ...)                                                                                             \
  C_FUNCTION long name(T *, T *, T *, long, long);                                                                     \
  static const struct loop about_##name = {#name, (loop_function *)name, sizeof(T), (T)0.5 != 0, __VA_ARGS__};         \
  __attribute__((used, section("loops"))) static const struct loop *const listed_##name = &about_##name;               \
  long name(T *a, T *b, T *c, long n, long k)

// A side effect that has no vector form. The order of the calls is part of the result.
void note(long value);
// Leaves the loop's function, as a panic does.
__attribute__((noreturn)) void fail(long value);
// All NaNs have the same.
long bits_of(double value);

#ifdef __cplusplus
}
#endif
