/* Largest sample, by fmaxf.
 * Risk (n = 4096): one sample in twenty is -0.0 (a muted negative one), which sends each block to the scalar loop. Stock LLVM vectorizes this loop. */
#include "kernel.h"

KERNEL float loudest(const float *x, size_t n) {
    float m = -INFINITY;
    for (size_t i = 0; i < n; i++) m = fmaxf(m, x[i]);
    return m;
}

#include "harness.h"

static float *a;

void setup(size_t n, uint64_t seed) {
    a = guarded(n * 4);
    for (size_t i = 0; i < n; i++) a[i] = rnd_float() * (rnd() % (seed == 1 ? 10 : 1000) ? 1.0f : 0.0f);
}

void run(void) { result = (uint64_t)(int64_t)(count ? loudest(a, count) * 1e6f : 0); }
