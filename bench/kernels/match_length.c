/* Length of the common prefix of two byte strings, as in an LZ match finder.
 * Hard: a data-dependent exit over two differently aligned streams, neither readable past the mismatch. */
#include "kernel.h"

KERNEL size_t match_length(const uint8_t *cur, const uint8_t *prev, size_t max_len) {
    size_t len = 0;
    while (len < max_len && cur[len] == prev[len])
        len++;
    return len;
}

#include "harness.h"

static uint8_t *cur, *prev;
static size_t max_len;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    cur = ARRAY(uint8_t, n + (n & 1 ? 5 : 0), 'a' + rnd() % 26);
    prev = ARRAY(uint8_t, n + (n & 1 ? 0 : 11), i >= n ? 0 : i == stop ? cur[i] ^ 0x80 : cur[i]);
    max_len = seed == 3 && n ? n + 258 : n; /* may overstate the buffers when a mismatch comes first */
}

void run(void) { result = match_length(cur, prev, max_len); }
