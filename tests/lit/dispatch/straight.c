// Loops that no loop vectorizer takes get a version for the instructions that it has, and the same bits.
// RUN: %plain_clang -O0 %s -lm -o %t.plain && %t.plain > %t.expected
// RUN: %clang -O2 -fno-math-errno -Rpass=lathe-dispatch -Xclang -verify %s -lm -o %t && %on_each_cpu %t
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define KERNEL __attribute__((noinline))

KERNEL double in_blocks(const int16_t *samples, long blocks) {
  double energy = 0;
  for (long b = 0; b < blocks; b++, samples += 16) { // expected-remark {{x86-64-v3}}
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 16; k++)
      sum += samples[k] * samples[k];
    energy = energy * 0.5 + sum;
  }
  return energy;
}

// Four of these fit SSE2's registers.
KERNEL double in_small_blocks(const int16_t *samples, long blocks) {
  double energy = 0;
  for (long b = 0; b < blocks; b++, samples += 4)
    energy = energy * 0.5 + (samples[0] + samples[1] + samples[2] + samples[3]);
  return energy;
}

// `fma` is a call without the instruction, and a quotient by a variable cannot be fused.
KERNEL void running_variance(double *means, double *squares, const double *x, double count, long n) {
  for (long i = 0; i < n; i++) { // expected-remark {{x86-64-v3}}
    double delta = x[i] - means[i];
    means[i] += delta / (count + 1);
    squares[i] = fma(delta, x[i] - means[i], squares[i]);
  }
}

// With the instruction, this product would be fused too.
KERNEL void two_products(double *sums, const double *x, long n) {
  for (long i = 0; i < n; i++)
    sums[i] = fma(x[i], x[i], sums[i] * 0.3 + x[i]);
}

// The calls are in the outer loop.
KERNEL void resample(float *out, const float *in, const uint8_t *taps, long n) {
  for (long i = 0; i < n; i++) { // expected-remark {{x86-64-v3}}
    float sum = 0;
    for (int k = 0; k < taps[i]; k++)
      sum += *in++;
    out[3 * i] = roundf(sum), out[3 * i + 1] = floorf(sum), out[3 * i + 2] = ceilf(sum);
  }
}

int main(void) {
  enum { N = 200 };
  static int16_t samples[16 * N];
  static double x[N], means[N], squares[N];
  static float in[3 * N], out[3 * N];
  static uint8_t taps[N];
  for (volatile int i = 0; i < 16 * N; i++)
    samples[i] = i * 7919 % 9001, x[i % N] = i / 7.0, in[i % (3 * N)] = i / 3.0f, taps[i % N] = i % 3;
  for (volatile int n = 0; n <= N; n += 25) {
    printf("%a %a\n", in_blocks(samples, n), in_small_blocks(samples, n));
    running_variance(means, squares, x, n, n), two_products(means, x, n), resample(out, in, taps, n);
    for (int i = 0; i < n; i++)
      printf("%a %a %a\n", means[i], squares[i], out[i]);
  }
}
