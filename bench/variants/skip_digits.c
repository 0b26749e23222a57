/* Like skip_plain_text: a range test over 16-bit units, by index. */
#include "kernel.h"

KERNEL size_t skip_digits(const uint16_t *text) {
    size_t at = 0;
    while (text[at] >= '0' && text[at] <= '9')
        ++at;
    return at;
}

#include "harness.h"

static uint16_t *text;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    text = ARRAY(uint16_t, n + 1, i == n ? 0 : i == stop ? (n & 1 ? '9' + 1 : 0x130) : '0' + rnd() % 10);
}

void run(void) { result = skip_digits(text); }
