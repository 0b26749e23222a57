/* The inner loop of an array library: clip 16-bit samples, with a step in bytes for each argument.
 * A relative of blend_views. */
#include "kernel.h"

KERNEL void clip_strided(char **args, const ptrdiff_t *sizes, const ptrdiff_t *steps) {
    char *in = args[0], *limit = args[1], *out = args[2];
    for (ptrdiff_t i = 0; i < sizes[0]; i++, in += steps[0], limit += steps[1], out += steps[2]) {
        int16_t x = *(int16_t *)in, most = *(int16_t *)limit;
        *(int16_t *)out = x > most ? most : x < -most ? (int16_t)-most : x;
    }
}

#include "harness.h"

static char *args[3];
static ptrdiff_t size, steps[3];

void setup(size_t n, uint64_t seed) {
    size = (ptrdiff_t)n;
    for (int k = 0; k < 3; k++) {
        steps[k] = seed == 2 ? 2 * (ptrdiff_t)(rnd() % 3) : 2;
        args[k] = (char *)ARRAY(int16_t, 2 * n + 1, (int16_t)(k == 1 ? rnd() % 20000 : rnd()));
    }
    if (seed == 3) args[2] = args[0] + 2 * (n % 2);
}

void run(void) { clip_strided(args, &size, steps); }
