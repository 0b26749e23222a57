/* Like mark_errors: a filter that keeps nothing, into pages that were never touched. */
#include "kernel.h"

KERNEL size_t gather_errors(int32_t *restrict codes, const int32_t *x, size_t n) {
    size_t kept = 0;
    for (size_t i = 0; i < n; i++)
        if (x[i] < 0) codes[kept++] = x[i];
    return kept;
}

#include "harness.h"

static int32_t *a, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(int32_t, n, (int32_t)rnd() & (seed == 1 ? INT32_MAX : -1)), o = ARRAY(int32_t, n, 0);
    forget_pages(o, n * sizeof *o);
}

void run(void) { result = gather_errors(o, a, count); }
