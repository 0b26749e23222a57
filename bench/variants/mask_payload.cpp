// Like invert_bitmap: a byte store may change the vector's own pointers.
#include <vector>
#include "kernel.h"

KERNEL void mask_payload(std::vector<uint8_t> &payload, uint8_t key) {
    for (size_t i = 0; i < payload.size(); ++i)
        payload[i] ^= key;
}

#include "harness.h"

static std::vector<uint8_t> *payload;

void setup(size_t n, uint64_t seed) {
    payload = VECTOR(uint8_t, n, rnd());
}

void run(void) { mask_payload(*payload, 0x5A); }
