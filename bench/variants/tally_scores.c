/* Like invert_bitmap: the bound and the accumulator live in memory that the stores may hit. */
#include "kernel.h"

struct tally {
    unsigned count, total;
};

KERNEL void tally_scores(struct tally *tally, unsigned *scores) {
    for (unsigned i = 0; i < tally->count; i++) {
        scores[i] >>= 1;
        tally->total += scores[i];
    }
}

#include "harness.h"

static struct tally *tally;
static unsigned *scores;

void setup(size_t n, uint64_t seed) {
    scores = ARRAY(unsigned, n + 2, rnd());
    tally = seed == 3 ? (struct tally *)(scores + n / 2) : guarded(sizeof *tally);
    *tally = (struct tally){(unsigned)n, 0};
}

void run(void) { tally_scores(tally, scores); }
