// Measures a row of src/cost/cores.rs on an x86 processor with AVX2. A chain of additions gives the cycle.
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STEPS = 1 << 18, ROUNDS = 200 };
#define EIGHT(code) code code code code code code code code
#define REPEAT(code) for (long i = 0; i < STEPS / 8; i++) { EIGHT(code) }
#define SCALAR(x) __asm__ volatile("add %1, %0" : "+r"(x) : "r"(one));
#define VECTOR(x) __asm__ volatile("vpaddd %0, %0, %0" : "+v"(x));
#define PUBLISH __asm__ volatile("" : : "r"(cells) : "memory");

static _Alignas(64) uint32_t cells[32];
static uint8_t coins[STEPS];
static volatile long ones = 1;

static void chain(void) {
  long x = 0, one = ones;
  REPEAT(SCALAR(x))
}

static void eight_scalars(void) {
  long a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, one = ones;
  REPEAT(SCALAR(a) SCALAR(b) SCALAR(c) SCALAR(d) SCALAR(e) SCALAR(f) SCALAR(g) SCALAR(h))
}

#define EIGHT_VECTORS(Type) \
  Type a = {1}, b = {2}, c = {3}, d = {4}, e = {5}, f = {6}, g = {7}, h = {8}; \
  REPEAT(VECTOR(a) VECTOR(b) VECTOR(c) VECTOR(d) VECTOR(e) VECTOR(f) VECTOR(g) VECTOR(h))
static void eight_vectors(void) { EIGHT_VECTORS(__m256i) }
__attribute__((target("avx512f"))) static void eight_wide_vectors(void) { EIGHT_VECTORS(__m512i) }

static void scalar_through_memory(void) { REPEAT(cells[0] += 3; PUBLISH) }

static void vector_through_memory(int offset) {
  REPEAT(_mm256_store_si256((__m256i *)cells, _mm256_loadu_si256((__m256i *)(cells + offset))); PUBLISH)
}
static void matching_vectors(void) { vector_through_memory(ones - 1); }
static void straddling_vectors(void) { vector_through_memory(ones); }

static void there_and_back(void) {
  int x = ones;
  REPEAT(x = _mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_set1_epi32(x), _mm256_load_si256((__m256i *)cells))); PUBLISH)
  __asm__ volatile("" : : "r"(x));
}

static void branches(void) {
  for (long i = 0; i < STEPS; i++)
    if (coins[i])
      PUBLISH
}

// Nanoseconds for one step, in the quickest round.
static double time_of(void (*work)(void)) {
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    work();
    clock_gettime(CLOCK_MONOTONIC, &to);
    double taken = (double)(to.tv_sec - from.tv_sec) * 1e9 + (double)(to.tv_nsec - from.tv_nsec);
    best = taken < best ? taken : best;
  }
  return best / STEPS;
}

int main(void) {
  double cycle = time_of(chain), predicted = time_of(branches);
  for (long i = 0; i < STEPS; i++)
    coins[i] = random() >> 9 & 1;
  printf("scalar_issue: %.1f,\n", 8 * cycle / time_of(eight_scalars));
  printf("vector_issue: %.1f,\n", 8 * cycle / time_of(eight_vectors));
  if (__builtin_cpu_supports("avx512f"))
    printf("wide_issue: %.1f,\n", 8 * cycle / time_of(eight_wide_vectors));
  printf("misprediction: %.1f,\n", 2 * (time_of(branches) - predicted) / cycle);
  printf("scalar_forwarding: %.1f,\n", time_of(scalar_through_memory) / cycle);
  printf("vector_forwarding: %.1f,\n", time_of(matching_vectors) / cycle);
  printf("failed_forwarding: %.1f,\n", time_of(straddling_vectors) / cycle);
  printf("vector_latency: %.1f,\n", time_of(there_and_back) / cycle);
}
