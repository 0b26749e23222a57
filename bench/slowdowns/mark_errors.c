/* Record a code where a reading is out of range.
 * Risk (AVX-512 only, n = 4096): a masked store with an empty mask is issued anyway, and is very slow on a page that was never touched. */
#include "kernel.h"

KERNEL size_t mark_errors(int32_t *codes, const int32_t *x, size_t n) {
    for (size_t i = 0; i < n; i++) {
        if (x[i] == INT32_MIN) return i;
        if (x[i] < 0) codes[i] = x[i];
    }
    return n;
}

#include "harness.h"

static int32_t *a, *o;

void setup(size_t n, uint64_t seed) {
    a = guarded(n * 4), o = guarded(n * 4);
    for (size_t i = 0; i < n; i++) a[i] = (int32_t)rnd() & (seed == 1 ? INT32_MAX : -1);
    forget_pages(o, n * sizeof *o);
}

void run(void) { result = mark_errors(o, a, count); }
