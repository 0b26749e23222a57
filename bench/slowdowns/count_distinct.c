/* Like move_to_front: a search of a short list that has just grown.
 * Checked up to: 4096 */
#include "kernel.h"

KERNEL size_t count_distinct(uint16_t *seen, const uint16_t *in, size_t n) {
    size_t length = 0;
    for (size_t i = 0; i < n; i++) {
        size_t j = 0;
        while (j < length && seen[j] != in[i]) j++;
        if (j == length) seen[length++] = in[i];
        if (length == 40) length = 0;
    }
    return length;
}

#include "harness.h"

static uint16_t *a, *seen;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint16_t, n, (uint16_t)(rnd() % (100 * seed))), seen = ARRAY(uint16_t, 40, 0);
}

void run(void) { result = count_distinct(seen, a, count); }
