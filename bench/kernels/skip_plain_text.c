/* Advance to the next markup character or the end of a C string.
 * Hard: no trip count exists, and the three-way stop test becomes a switch. */
#include "kernel.h"

KERNEL const char *skip_plain_text(const char *p) {
    while (*p != '\0' && *p != '<' && *p != '&')
        p++;
    return p;
}

#include "harness.h"

static char *text;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    text = ARRAY(char, n + 1, i == n ? 0 : i == stop ? "<&"[n & 1] : seed == 2 && i % 9 == 0 ? 0xBC : 'a' + rnd() % 26);
}

void run(void) { result = (uint64_t)(skip_plain_text(text) - text); }
