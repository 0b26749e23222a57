/* Count where a short sequence occurs in a long one.
 * A relative of find_phrase. */
#include "kernel.h"

KERNEL int count_motif(const int32_t *notes, int n, const int32_t *motif, int length) {
    int found = 0;
    for (int i = 0; i <= n - length; i++) {
        int k;
        for (k = 0; k < length; k++)
            if (notes[i + k] != motif[k]) break;
        if (k == length) found++;
    }
    return found;
}

#include "harness.h"

static int32_t *notes, *motif;
static int length;

void setup(size_t n, uint64_t seed) {
    unsigned kinds = seed == 1 ? 40 : (unsigned)seed;
    length = seed == 1 ? 5 : (int)(rnd() % 6);
    notes = ARRAY(int32_t, n, (int32_t)(rnd() % kinds)), motif = ARRAY(int32_t, (size_t)length, (int32_t)(rnd() % kinds));
}

void run(void) { result = (uint64_t)count_motif(notes, (int)count, motif, length); }
