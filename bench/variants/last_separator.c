/* Like latest_price: a pointer to the last matching byte. */
#include "kernel.h"

KERNEL const char *last_separator(const char *path, const char *end) {
    const char *last = end;
    for (const char *p = path; p < end; p++)
        if (*p == '/')
            last = p;
    return last;
}

#include "harness.h"

static char *path;

void setup(size_t n, uint64_t seed) {
    path = ARRAY(char, n, (seed == 3 ? i == 1 : chance(8)) ? '/' : 'a' + rnd() % 26);
}

void run(void) { result = (uint64_t)(last_separator(path, path + count) - path); }
