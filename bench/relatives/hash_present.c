/* A 64-bit hash of the identifiers that are present, as a record's key.
 * A relative of hash_words. */
#include "kernel.h"

KERNEL uint64_t hash_present(const int32_t *ids, size_t n) {
    uint64_t hash = 5381;
    for (size_t i = 0; i < n; i++) {
        if (ids[i] < 0) continue;
        hash = (hash << 5) + hash + (uint64_t)ids[i];
    }
    return hash;
}

#include "harness.h"

static int32_t *ids;

void setup(size_t n, uint64_t seed) { ids = ARRAY(int32_t, n, chance(seed == 2 ? 10 : 80) ? (int32_t)(rnd() >> 33) : -1); }

void run(void) { result = hash_present(ids, count); }
