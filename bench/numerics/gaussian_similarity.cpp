// How alike each pair of samples is, in flat vectors.
#include <vector>
#include "kernel.h"

KERNEL void gaussian_similarity(std::vector<float> &out, const std::vector<float> &samples, size_t n, size_t dims, float scale) {
    for (size_t i = 0; i < n; ++i)
        for (size_t j = 0; j < n; ++j) {
            float sum = 0;
            for (size_t k = 0; k < dims; ++k) {
                const float gap = samples[i * dims + k] - samples[j * dims + k];
                sum += gap * gap;
            }
            out[i * n + j] = expf(-scale * sum);
        }
}

#include "harness.h"

static std::vector<float> *out, *samples;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    samples = VECTOR(float, side * side, rnd_float());
    out = VECTOR(float, side * side, 0);
}

void run(void) { gaussian_similarity(*out, *samples, side, side, 0.01f); }
