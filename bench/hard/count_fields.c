/* Count the commas that are outside quotes and not escaped.
 * Hard: a state machine. Its few states compose as a function, or as carries across a bit mask. */
#include "kernel.h"

KERNEL size_t count_fields(const char *text, size_t n) {
    size_t fields = 0;
    int quoted = 0, escaped = 0;
    for (size_t i = 0; i < n; i++) {
        if (escaped) escaped = 0;
        else if (text[i] == '\\') escaped = 1;
        else if (text[i] == '"') quoted = !quoted;
        else if (text[i] == ',' && !quoted) fields++;
    }
    return fields;
}

#include "harness.h"

static char *in;

void setup(size_t n, uint64_t seed) {
    in = guarded(n * sizeof *in);
    for (size_t i = 0; i < n; i++) in[i] = rnd() % (seed == 1 ? 5 : seed - 1) ? 'a' : ",,,,\"\"\\"[rnd() % 7];
}

void run(void) { result = count_fields(in, count); }
