/* Like translate: a stride that is never the likely one. */
#include "kernel.h"

KERNEL int64_t sum_column(const int32_t *cells, size_t n, size_t stride) {
    int64_t sum = 0;
    for (size_t i = 0; i < n; i++) {
        if (cells[i * stride] == INT32_MIN) break;
        sum += cells[i * stride];
    }
    return sum;
}

#include "harness.h"

static int32_t *a;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(int32_t, 3 * n, (int32_t)(rnd() % 1000));
}

void run(void) { result = (uint64_t)sum_column(a, count, 3); }
