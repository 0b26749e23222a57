/* `std::string::operator+=` under a condition. */
#include <string>
#include "kernel.h"

KERNEL void string_append(std::string &out, const std::string &text) {
    out.clear();
    for (char c : text)
        if (c != ' ') out += c;
}

#include "harness.h"

static std::string *text, *out;

void setup(size_t n, uint64_t seed) {
    text = new (unhashed(sizeof *text)) std::string(ARRAY(char, n, (char)(chance(seed == 2 ? 50 : 85) ? 'a' + rnd() % 26 : ' ')), n);
    out = new (unhashed(sizeof *out)) std::string(seed == 3 ? 0 : n, '.');
}

void run(void) {
    string_append(*out, *text);
    result = out->size() + (uint64_t)(out->empty() ? 0 : out->back());
}
