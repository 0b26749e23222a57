/* Position of the first occurrence of a phrase in UTF-16 text, or n.
 * Hard: the search has an inner loop, which nearly always ends at its first step. */
#include "kernel.h"

KERNEL size_t find_phrase(const uint16_t *text, size_t n, const uint16_t *phrase, size_t length) {
    for (size_t i = 0; i + length <= n; i++) {
        size_t k = 0;
        while (k < length && text[i + k] == phrase[k]) k++;
        if (k == length) return i;
    }
    return n;
}

#include "harness.h"

static uint16_t *text, *phrase;
static size_t length;

void setup(size_t n, uint64_t seed) {
    unsigned letters = seed == 1 ? 60 : seed == 2 ? 2 : 5;
    length = seed == 1 ? 6 : rnd() % 7;
    text = guarded(n * sizeof *text);
    phrase = guarded(length * sizeof *phrase);
    for (size_t i = 0; i < n; i++) text[i] = (uint16_t)(0x410 + rnd() % letters);
    for (size_t k = 0; k < length; k++) phrase[k] = seed == 3 && n >= length ? text[n - length + k] : (uint16_t)(0x410 + rnd() % letters);
}

void run(void) { result = find_phrase(text, count, phrase, length); }
