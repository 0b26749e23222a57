/* Like word_lengths: runs of equal values, of 6 to 40. */
#include "kernel.h"

KERNEL size_t run_lengths(const uint32_t *values, size_t n) {
    size_t i = 1;
    while (i < n && values[i] == values[0]) i++;
    return i;
}

#include "harness.h"

static uint32_t *a;

void setup(size_t n, uint64_t seed) {
    size_t left = 0;
    uint32_t value = 0;
    a = ARRAY(uint32_t, n, left-- ? value : (left = 5 + rnd() % 35, ++value));
}

void run(void) {
    result = 0;
    for (size_t i = 0; i < count; result += i) i += run_lengths(a + i, count - i);
}
