/* `std::string::push_back`. */
#include <string>
#include "kernel.h"

KERNEL void string_push(std::string &out, const std::string &text) {
    out.clear();
    for (char c : text) out.push_back(c ^ 32);
}

#include "harness.h"

static std::string *text, *out;

void setup(size_t n, uint64_t seed) {
    text = new (unhashed(sizeof *text)) std::string(ARRAY(char, n, (char)(chance(seed == 2 ? 50 : 85) ? 'a' + rnd() % 26 : ' ')), n);
    out = new (unhashed(sizeof *out)) std::string(seed == 3 ? 0 : n, '.');
}

void run(void) {
    string_push(*out, *text);
    result = out->size() + (uint64_t)(out->empty() ? 0 : out->back());
}
