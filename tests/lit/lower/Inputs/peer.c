// The C side of jit.py.
#include <stdarg.h>
#include <stdio.h>

#define CASE(name, Type, Variadic, is_right, ...)                                                                      \
  typedef Type name##_t;                                                                                               \
  typedef name##_t name##_f(Empty, long, name##_t);                                                                    \
  name##_t sample_##name = __VA_ARGS__;                                                                                \
  static name##_t echo_##name(Empty empty, long seven, name##_t x) { return seven == 7 ? x : (name##_t){0}; }          \
  name##_f *try_##name(name##_f *theirs) {                                                                             \
    name##_t x = theirs((Empty){}, 7, sample_##name);                                                                  \
    printf(#name ": definition %s", is_right ? "right" : "wrong");                                                     \
    return echo_##name;                                                                                                \
  }                                                                                                                    \
  void check_##name(void *last, ...) {                                                                                 \
    va_list list;                                                                                                      \
    va_start(list, last);                                                                                              \
    name##_t x = va_arg(list, Variadic);                                                                               \
    printf(", call %s\n", is_right ? "right" : "wrong");                                                               \
  }

typedef struct {} Empty;
CASE(split, struct { double a; int b; }, split_t, x.a == 1.5 && x.b == -2, {1.5, -2})
CASE(floats, struct { float a[3]; }, floats_t, x.a[0] == 1 && x.a[1] == 2 && x.a[2] == 3, {{1, 2, 3}})
CASE(big, struct { long a[5]; }, big_t, x.a[0] == 1 && x.a[4] == 5, {{1, 2, 3, 4, 5}})
CASE(bytes, struct { unsigned char a[3]; }, bytes_t, x.a[0] == 1 && x.a[2] == 3, {{1, 2, 3}})
CASE(narrow, signed char, int, x == -3, -3)
CASE(extended, long double, extended_t, x == 0.1L, 0.1L)
CASE(wide, unsigned _BitInt(100), wide_t, x >> 90 == 5 && (int)x == 9, (wide_t)5 << 90 | 9)
