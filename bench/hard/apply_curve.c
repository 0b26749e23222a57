/* Map each sample through a piecewise-linear curve.
 * Hard: the curve is read at computed places and might overlap the output, which no range test before the loop can rule out. */
#include "kernel.h"

struct curve {
    const float *knots;
    float step, top;
};

KERNEL void apply_curve(float *out, const float *in, size_t n, const struct curve *curve) {
    for (size_t i = 0; i < n; i++) {
        float x = in[i] < 0 ? 0 : in[i] > curve->top ? curve->top : in[i];
        int k = (int)(x / curve->step);
        float t = x / curve->step - (float)k;
        out[i] = curve->knots[k] * (1 - t) + curve->knots[k + 1] * t;
    }
}

#include "harness.h"

static float *out, *in;
static struct curve curve;

void setup(size_t n, uint64_t seed) {
    float *cells = guarded((n + 66) * sizeof *cells);
    for (size_t i = 0; i < n + 66; i++) cells[i] = rnd_float();
    in = guarded(n * sizeof *in);
    for (size_t i = 0; i < n; i++) in[i] = rnd_float() * 0.6f + 0.5f;
    out = cells + (seed == 1 ? 66 : rnd() % 66);
    curve = (struct curve){cells, 1.0f / 64, 1};
}

void run(void) { apply_curve(out, in, count, &curve); }
