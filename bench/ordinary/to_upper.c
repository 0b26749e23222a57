/* Upper-case ASCII text between two pointers. */
#include "kernel.h"

KERNEL void to_upper(char *out, const char *text, const char *end) {
    for (; text != end; text++)
        *out++ = *text >= 'a' && *text <= 'z' ? *text - 32 : *text;
}

#include "harness.h"

static char *out, *text;

void setup(size_t n, uint64_t seed) {
    text = ARRAY(char, n, rnd());
    out = seed == 3 ? text : guarded(n);
}

void run(void) { to_upper(out, text, text + count); }
