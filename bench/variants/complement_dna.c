/* Like hex_encode: a switch in the body. */
#include "kernel.h"

KERNEL void complement_dna(char *restrict out, const char *restrict bases, size_t n) {
    for (size_t i = 0; i < n; i++)
        switch (bases[i]) {
        case 'A': out[i] = 'T'; break;
        case 'C': out[i] = 'G'; break;
        case 'G': out[i] = 'C'; break;
        case 'T': out[i] = 'A'; break;
        default: out[i] = 'N';
        }
}

#include "harness.h"

static char *out, *bases;

void setup(size_t n, uint64_t seed) {
    out = guarded(n);
    bases = ARRAY(char, n, seed == 1 || rnd() % 2 ? "ACGT"[rnd() % 4] : (char)rnd());
}

void run(void) { complement_dna(out, bases, count); }
