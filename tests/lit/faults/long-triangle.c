// The lanes of a triangular nest stay started for more than 2^31 steps. The run reads 4 GiB of untouched zero pages.
// RUN: %run -O3 -march=x86-64-v3
// CHECK: ok
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* For each start j, a hash of every other byte from there to the end. */
__attribute__((noinline)) void suffix_hashes(uint32_t *restrict out, const uint8_t *a, size_t starts, size_t n) {
    for (size_t j = 0; j < starts; j++) {
        uint32_t h = 1;
        for (size_t i = j; i < n; i++) h = (h ^ a[2 * i]) * 3u;
        out[j] = h;
    }
}

/* Another triangle, just long enough for the lanes' clock to stop. */
__attribute__((noinline)) void column_tails(float *restrict sums, const float *rows, long width, long height) {
    for (long column = 0; column < width; column++)
        for (long row = column; row < height; row++) sums[column] += rows[row * width + column];
}

float ones[70000 * 16], sums[16];

static uint32_t power_of_3(uint64_t e) {
    uint32_t r = 1;
    for (uint32_t b = 3; e; e >>= 1, b *= b) r *= e & 1 ? b : 1;
    return r;
}

int main(int argc, char **argv) {
    size_t n = argc > 1 ? strtoull(argv[1], NULL, 10) : ((size_t)1 << 31) + 100;
    uint8_t *a = mmap(NULL, 2 * n, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (a == MAP_FAILED) return 2;
    madvise(a, 2 * n, MADV_HUGEPAGE);
    uint32_t out[16];
    suffix_hashes(out, a, 16, n);
    for (size_t j = 0; j < 16; j++)
        if (out[j] != power_of_3(n - j)) return printf("out[%zu] = %08x, not %08x\n", j, out[j], power_of_3(n - j)), 1;
    for (int i = 0; i < 70000 * 16; i++) ones[i] = 1;
    volatile long width = 16;
    column_tails(sums, ones, width, 70000);
    for (int j = 0; j < 16; j++)
        if (sums[j] != 70000 - j) return 1;
    puts("ok");
}
