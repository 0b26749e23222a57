/* One row of a local alignment with affine gaps, recording where each cell came from.
 * Hard: a short serial chain with a payload runs through a body that is otherwise parallel, behind branches that the data decides. */
#include "kernel.h"

KERNEL void align_row(float *row, const float *above, float *gap_above, int *came_from, int n, float open, float extend) {
    float gap = above[0];
    int gap_start = 0;
    for (int j = 1; j < n; j++) {
        float best = above[j - 1];
        came_from[j] = 0;
        if (gap + open > best) best = gap + open, came_from[j] = gap_start - j;
        if (above[j - 1] > gap) gap = above[j - 1], gap_start = j - 1;
        gap += extend;
        if (gap_above[j] + open > best) best = gap_above[j] + open, came_from[j] = 1;
        if (above[j - 1] > gap_above[j]) gap_above[j] = above[j - 1];
        gap_above[j] += extend;
        row[j] = best < 0 ? 0 : best;
    }
}

#include "harness.h"

static float *row, *above, *gap_above, *gap_given;
static int *came_from;
static size_t length;

void setup(size_t n, uint64_t seed) {
    length = n + 1;
    above = guarded(length * sizeof *above), gap_above = guarded(length * sizeof *above), gap_given = guarded(length * sizeof *above);
    row = seed == 3 ? above : guarded(length * sizeof *row);
    came_from = guarded(length * sizeof *came_from);
    for (size_t i = 0; i < length; i++) above[i] = seed == 2 ? (float)(rnd() % 4) : 4 * rnd_float(), gap_given[i] = 4 * rnd_float();
}

void run(void) {
    memcpy(gap_above, gap_given, length * sizeof *gap_above);
    align_row(row, above, gap_above, came_from, (int)length, -1.5f, -0.3f);
}
