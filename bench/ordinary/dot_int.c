/* Dot product of 32-bit integers. */
#include "kernel.h"

KERNEL int dot_int(const int *a, const int *b, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

#include "harness.h"

static int *a, *b;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(int, n, (int8_t)rnd());
    b = ARRAY(int, n, (int8_t)rnd());
}

void run(void) { result = (uint64_t)dot_int(a, b, (int)count); }
