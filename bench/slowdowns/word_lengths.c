/* Length of the word at a pointer; called once for each word of a text.
 * Risk (n = 4096): words have 4 to 7 letters, so the search ends just after its 4 scalar steps. */
#include "kernel.h"

KERNEL size_t word_lengths(const char *p) {
    size_t i = 0;
    while (p[i] != ' ' && p[i] != 0) i++;
    return i;
}

#include "harness.h"

static char *a;

void setup(size_t n, uint64_t seed) {
    a = guarded(n + 1);
    for (size_t i = 0, left = 5; i < n; i++) a[i] = left-- ? 'a' : (left = seed == 1 ? 4 + rnd() % 4 : rnd() % 90, ' ');
    a[n] = 0;
}

void run(void) {
    uint64_t s = 0;
    for (size_t i = 0; i < count;) { size_t l = word_lengths(a + i); s += l * l; i += l + 1; }
    result = s;
}
