// Like add_grids: `at` checks lengths that every byte store may have changed.
#include <stdexcept>
#include <vector>
#include "kernel.h"

KERNEL void blend_rows(std::vector<uint8_t> &canvas, const std::vector<uint8_t> &layer, size_t width) {
    for (size_t x = 0; x < width; ++x)
        canvas.at(x) = (canvas.at(x) + layer.at(x)) / 2;
}

#include "harness.h"

static std::vector<uint8_t> *canvas, *layer;

void setup(size_t n, uint64_t seed) {
    size_t shorter = seed == 3 ? rnd() % (n + 1) : n;
    canvas = VECTOR(uint8_t, n & 1 ? n : shorter, rnd());
    layer = VECTOR(uint8_t, n & 1 ? shorter : n, rnd());
}

void run(void) {
    try {
        blend_rows(*canvas, *layer, count);
    } catch (const std::out_of_range &error) {
        result += strlen(error.what());
    }
}
