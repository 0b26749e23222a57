/* Replace the comments of a configuration file by spaces.
 * A relative of count_fields. */
#include "kernel.h"

KERNEL void blank_comments(char *restrict out, const char *restrict text, size_t n) {
    enum { CODE, STRING, COMMENT } state = CODE;
    for (size_t i = 0; i < n; i++) {
        char c = text[i];
        switch (state) {
        case CODE: state = c == '#' ? COMMENT : c == '"' ? STRING : CODE; break;
        case STRING: if (c == '"') state = CODE; break;
        case COMMENT: if (c == '\n') state = CODE; break;
        }
        out[i] = state == COMMENT ? ' ' : c;
    }
}

#include "harness.h"

static char *out, *text;

void setup(size_t n, uint64_t seed) {
    text = ARRAY(char, n, rnd() % (seed == 1 ? 6 : seed - 1) ? 'a' : "#\"\"\n\n"[rnd() % 5]);
    out = ARRAY(char, n, 0);
}

void run(void) { blank_comments(out, text, count); }
