/* One layer of a network whose weights are an array of row pointers.
 * Hard: the rows may overlap the output, each sum keeps its order, and a call with side effects follows each sum. */
#include "kernel.h"

KERNEL void layer_forward(float *out, const float *in, float **weights, int inputs, int outputs) {
    for (int j = 0; j < outputs; j++) {
        float sum = 0;
        for (int k = 0; k < inputs; k++) sum += weights[k][j] * in[k];
        out[j] = 1 / (1 + expf(-sum));
    }
}

#include "harness.h"

static float *out, *in, **weights;
static size_t side;

static float *filled(size_t length) { return ARRAY(float, length, rnd_float()); }

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    float *cells = filled(side * side);
    in = filled(side);
    weights = unhashed(side * sizeof *weights);
    for (size_t k = 0; k < side; k++) weights[k] = cells + (side - 1 - k) * side;
    out = seed == 2 && side > 2 ? weights[1] + 1 : seed == 3 ? in : filled(side);
}

void run(void) { layer_forward(out, in, weights, (int)side, (int)side); }
