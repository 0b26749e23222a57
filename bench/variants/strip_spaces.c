/* Like select_rows: bytes, through an advancing pointer. */
#include "kernel.h"

KERNEL char *strip_spaces(char *restrict out, const char *restrict text, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (text[i] != ' ')
            *out++ = text[i];
    return out;
}

#include "harness.h"

static char *out, *text;

void setup(size_t n, uint64_t seed) {
    size_t room = 0;
    text = ARRAY(char, n, chance(seed == 3 ? 10 : 83) ? (room++, 'a' + rnd() % 26) : ' ');
    out = guarded(room);
}

void run(void) { result = (uint64_t)(strip_spaces(out, text, count) - out); }
