/* Copy text, writing three bytes for each one that is special.
 * Risk (n = 4096): the rare case is common, and the scalar loop pays for a retry counter. */
#include "kernel.h"

KERNEL size_t escape_markup(char *restrict out, const char *restrict text, size_t n) {
    size_t at = 0;
    for (size_t i = 0; i < n; i++) {
        if (text[i] == '<') {
            out[at++] = '%';
            out[at++] = '3';
            out[at++] = 'C';
        } else {
            out[at++] = text[i];
        }
    }
    return at;
}

#include "harness.h"

static char *in, *out;

void setup(size_t n, uint64_t seed) {
    in = guarded(n * sizeof *in);
    out = guarded(3 * n);
    for (size_t i = 0; i < n; i++) in[i] = (seed == 1 ? i % 6 : rnd() % (30 * seed)) ? 'a' : '<';
}

void run(void) { result = escape_markup(out, in, count); }
