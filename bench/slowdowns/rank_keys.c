/* Like move_to_front: a search of 32-bit keys, of which the found one changes places with its neighbour.
 * Checked up to: 4096 */
#include "kernel.h"

KERNEL void rank_keys(uint8_t *out, const uint32_t *in, size_t n, uint32_t *keys) {
    for (size_t i = 0; i < n; i++) {
        size_t j = 0;
        while (keys[j] != in[i]) j++;
        out[i] = (uint8_t)j;
        size_t before = j - (j > 0);
        keys[j] = keys[before], keys[before] = in[i];
    }
}

#include "harness.h"

static uint32_t *a, *keys;
static uint8_t *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(uint32_t, n, (uint32_t)(rnd() % (30 * seed))), keys = ARRAY(uint32_t, 90, (uint32_t)i), o = ARRAY(uint8_t, n, 0);
}

void run(void) { rank_keys(o, a, count, keys); }
