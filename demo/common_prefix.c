/* A search that LLVM leaves scalar. Prints its answer and its least time in nanoseconds; scripts/demo runs it. */
#include <stdio.h>
#include <string.h>
#include <time.h>

__attribute__((noinline)) size_t common_prefix(const char *a, const char *b, size_t limit) {
    size_t length = 0;
    while (length < limit && a[length] == b[length])
        length++;
    return length;
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(void) {
    static char original[16384], edited[sizeof original];
    for (size_t i = 0; i < sizeof original; i++)
        original[i] = (char)('a' + i % 26);
    memcpy(edited, original, sizeof original);
    edited[16000] = '!';

    /* Volatile, so that the compiler can neither see the input nor drop a call. */
    volatile size_t limit = sizeof original, answer = 0;
    long long least = 0;
    for (int round = 0; round < 2000; round++) {
        long long start = nanoseconds();
        answer = common_prefix(original, edited, limit);
        long long elapsed = nanoseconds() - start;
        if (round == 0 || elapsed < least)
            least = elapsed;
    }
    printf("%zu %lld\n", answer, least);
}
