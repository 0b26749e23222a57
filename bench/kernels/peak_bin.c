/* Strongest bin of a complex spectrum, or -1; the first one wins a tie and NaN never wins.
 * Hard: an index that follows a strict floating-point maximum. */
#include "kernel.h"

KERNEL int peak_bin(const float *re, const float *im, int bins) {
    int peak = -1;
    float strongest = 0.0f;
    for (int k = 0; k < bins; k++) {
        float power = re[k] * re[k] + im[k] * im[k];
        if (power > strongest) {
            strongest = power;
            peak = k;
        }
    }
    return peak;
}

#include "harness.h"

static float *re, *im;

void setup(size_t n, uint64_t seed) {
    re = ARRAY(float, n, seed == 1 ? rnd_float() + (chance(0) ? 4.0f * i : 0) : seed == 3 && rnd() % 3 == 0 ? NAN : rnd() % 3);
    im = ARRAY(float, n, seed == 1 ? rnd_float() : rnd() % 3);
}

void run(void) { result = (uint64_t)peak_bin(re, im, (int)count); }
