/* `std::search`. */
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL long search_range(const std::vector<char> &text, const std::vector<char> &word) {
    return std::search(text.begin(), text.end(), word.begin(), word.end()) - text.begin();
}

#include "harness.h"

static std::vector<char> *text, *word;

void setup(size_t n, uint64_t seed) {
    unsigned letters = seed == 1 ? 26 : (unsigned)seed;
    text = VECTOR(char, n, (char)('a' + rnd() % letters)), word = VECTOR(char, 6, (char)('a' + rnd() % letters));
}

void run(void) { result = (uint64_t)search_range(*text, *word); }
