/* Prints the most multiplications and additions of doubles that one core does per nanosecond with AVX2 and no FMA.
 * Build it with -O2 -march=x86-64-v3 -ffp-contract=off. */
#include <stdio.h>
#include <time.h>

typedef double vector __attribute__((vector_size(32)));
enum { CHAINS = 7, STEPS = 100000, TRIES = 200 };

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void) {
    double best = 0;
    for (int try = 0; try < TRIES; try++) {
        vector one = {1, 1, 1, 1}, sums[CHAINS] = {0}, products[CHAINS] = {0};
        __asm__ volatile("" : "+x"(one));
        double start = nanoseconds();
        for (int step = 0; step < STEPS; step++)
#pragma GCC unroll CHAINS
            for (int k = 0; k < CHAINS; k++) {
                sums[k] += one, products[k] *= one;
                __asm__ volatile("" : "+x"(sums[k]), "+x"(products[k]));
            }
        double rate = 8.0 * CHAINS * STEPS / (nanoseconds() - start);
        best = rate > best ? rate : best;
    }
    printf("%.1f\n", best);
}
