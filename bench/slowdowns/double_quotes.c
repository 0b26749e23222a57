/* Like escape_markup: one byte in ten is written twice. */
#include "kernel.h"

KERNEL size_t double_quotes(char *restrict out, const char *text, size_t n) {
    char *at = out;
    for (size_t i = 0; i < n; i++) {
        if (text[i] == '"') *at++ = '"';
        *at++ = text[i];
    }
    return (size_t)(at - out);
}

#include "harness.h"

static char *a, *o;

void setup(size_t n, uint64_t seed) {
    a = ARRAY(char, n, chance(10) ? '"' : 'a'), o = ARRAY(char, 2 * n, 0);
}

void run(void) { result = double_quotes(o, a, count); }
