// Characters pushed to a string, whose pointer is loaded twice in each step.
#include <string>
#include "kernel.h"

KERNEL void flip_case(std::string &out, const std::string &text) {
    out.clear();
    for (char c : text) out.push_back(c ^ 32);
}

#include "harness.h"

static std::string *in, *out;

void setup(size_t n, uint64_t seed) {
    in = new (unhashed(sizeof *in)) std::string(ARRAY(char, n, 'a' + rnd() % 26), n);
    out = new (unhashed(sizeof *out)) std::string(n, ' ');
}

void run(void) {
    flip_case(*out, *in);
    result = out->empty() ? 0 : out->size() + out->back();
}
