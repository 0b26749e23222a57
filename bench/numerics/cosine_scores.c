/* The cosine similarity of each row with a query.
 * Hard: two ordered sums in loops of their own, which read the same row. */
#include "kernel.h"

KERNEL void cosine_scores(float *scores, const float *rows, const float *query, int n) {
    for (int i = 0; i < n; i++) {
        float dot = 0, norm = 0;
        for (int j = 0; j < n; j++) dot += rows[i * n + j] * query[j];
        for (int j = 0; j < n; j++) norm += rows[i * n + j] * rows[i * n + j];
        scores[i] = dot * dot / norm;
    }
}

#include "harness.h"

static float *scores, *rows, *query;
static int side;

void setup(size_t n, uint64_t seed) {
    side = side_of(n);
    rows = ARRAY(float, (size_t)(side * side), rnd_float()), query = ARRAY(float, (size_t)side, rnd_float());
    scores = seed == 2 ? query : ARRAY(float, (size_t)side, 0);
}

void run(void) { cosine_scores(scores, rows, query, side); }
