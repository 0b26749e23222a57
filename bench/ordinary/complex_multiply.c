/* Multiply interleaved complex numbers. */
#include "kernel.h"

struct complex {
    float re, im;
};

KERNEL void complex_multiply(struct complex *restrict out, const struct complex *a, const struct complex *b, size_t n) {
    for (size_t i = 0; i < n; i++) {
        out[i].re = a[i].re * b[i].re - a[i].im * b[i].im;
        out[i].im = a[i].re * b[i].im + a[i].im * b[i].re;
    }
}

#include "harness.h"

static struct complex *out, *a, *b;

void setup(size_t n, uint64_t seed) {
    out = guarded(n * sizeof *out);
    a = (struct complex *)ARRAY(float, 2 * n, rnd_float());
    b = (struct complex *)ARRAY(float, 2 * n, rnd_float());
}

void run(void) { complex_multiply(out, a, b, count); }
