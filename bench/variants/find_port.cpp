// Like find_escape: std::find, which libstdc++ unrolls in the source.
#include <algorithm>
#include <vector>
#include "kernel.h"

KERNEL ptrdiff_t find_port(const std::vector<uint16_t> &ports, uint16_t port) {
    return std::find(ports.begin(), ports.end(), port) - ports.begin();
}

#include "harness.h"

static std::vector<uint16_t> *ports;

void setup(size_t n, uint64_t seed) {
    size_t stop = stop_at(n);
    ports = VECTOR(uint16_t, n, i >= stop && (i - stop) % 3 == 0 ? 443 : 1024 + rnd() % 60000);
}

void run(void) { result = find_port(*ports, 443); }
