// Loops that gain from a newer processor, and a driver that prints a hash of each one's results at many lengths.
#include <stddef.h>
#include <stdint.h>

#define LOOP __attribute__((noinline))
int printf(const char *, ...);

LOOP size_t find(const int *a, size_t n, int x) {
  for (size_t i = 0; i < n; i++)
    if (a[i] == x)
      return i;
  return n;
}

LOOP size_t keep(int *restrict out, const int *a, size_t n) {
  size_t kept = 0;
  for (size_t i = 0; i < n; i++)
    if (a[i] > 0)
      out[kept++] = a[i];
  return kept;
}

LOOP void saxpy(float *y, const float *x, float a, size_t n) {
  for (size_t i = 0; i < n; i++)
    y[i] += a * x[i];
}

LOOP void round_down(float *y, const float *x, size_t n) {
  for (size_t i = 0; i < n; i++)
    y[i] = __builtin_floorf(x[i]);
}

LOOP unsigned scramble(unsigned state, size_t n) {
  for (size_t i = 0; i < n; i++)
    state = state * 5 + __builtin_popcount(state);
  return state;
}

LOOP void scale_rows(int *a, size_t rows, size_t columns) {
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < columns; j++)
      a[i * columns + j] *= (int)i + 3;
}

LOOP int dot(const int8_t *a, const int8_t *b, size_t n) {
  int sum = 0;
  for (size_t i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

LOOP void to_whole(int64_t *out, const double *x, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = (int64_t)x[i];
}

LOOP void patch(char *restrict out, const char *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (a[i] & 1)
      out[i] = a[i];
}

enum { MOST = 300 };
static int ints[MOST], out[MOST];
static float floats[MOST], results[MOST];
static double doubles[MOST];
static int64_t wholes[MOST];

static uint64_t hash(uint64_t h, const void *data, size_t bytes) {
  for (const unsigned char *p = data; bytes--; p++)
    h = (h ^ *p) * 1099511628211u;
  return h;
}

int main(void) {
  unsigned seed = 1;
  for (size_t n = 0; n <= MOST; n += 1 + n / 8) {
    for (size_t i = 0; i < MOST; i++) {
      ints[i] = (int)(seed = seed * 1664525 + 1013904223) >> 12;
      floats[i] = (float)ints[i] / 777, results[i] = (float)i / 3, out[i] = 0, doubles[i] = floats[i];
    }
    printf("%zu: %zu %zu %u", n, find(ints, n, ints[n * 7 / 8]), keep(out, ints, n), scramble(seed, n));
    printf(" %d", dot((int8_t *)ints, (int8_t *)ints + 5, n));
    saxpy(results, floats, 0.3f, n);
    uint64_t h = hash(hash(0, out, sizeof out), results, sizeof results);
    round_down(results, floats, n);
    scale_rows(out, 3, n / 3);
    patch((char *)out, (char *)ints, n);
    to_whole(wholes, doubles, n);
    h = hash(h, wholes, sizeof wholes);
    printf(" %llx\n", (unsigned long long)hash(hash(h, out, sizeof out), results, sizeof results));
  }
  return 0;
}
