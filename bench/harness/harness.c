/* The main program of every C and C++ kernel.
 *   check [LARGEST]  prints one hash over many sizes, seeds and kinds of data
 *   time DATA        answers each input line "SIZE CALLS" with the ns per call of a batch,
 *                    so that builds can take turns */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum data { TYPICAL, EARLY, DENSE, SPARSE, RANDOM, DATA_KINDS };
static const char *const data_names[] = {"typical", "early", "dense", "sparse", "random"};

enum { FILL = 0xA5, MAX_BLOCKS = 128 };
static struct block {
    unsigned char *first, *user, *end;
    int hashed;
} blocks[MAX_BLOCKS];
static size_t block_count, largest_checked = SIZE_MAX;
static uint64_t rng, current_seed;
static enum data current_data;
/* The rare case comes once in `period` times, if that is not 0. */
static uint64_t period, chances;
static int is_regular, is_staggered;
size_t count;
uint64_t result;
int setting_up;

static void fail(const char *why) {
    fprintf(stderr, "harness: %s\n", why);
    exit(2);
}

#if __has_feature(address_sanitizer) || defined(__wasi__)
/* AddressSanitizer sees the bounds of heap blocks only, and WebAssembly cannot protect a page. */
static struct block map_block(size_t bytes) {
    unsigned char *first = malloc(bytes);
    return (struct block){first, first, first + bytes, 0};
}

static void unmap_block(struct block block) { free(block.first); }

void forget_pages(void *start, size_t bytes) { memset(start, 0, bytes); }
#else
#include <sys/mman.h>
#include <unistd.h>

static struct block map_block(size_t bytes) {
    size_t page = (size_t)getpagesize(), body = (bytes + page - 1) / page * page;
    int guard = getenv("READABLE_GUARDS") ? PROT_READ : PROT_NONE; /* for an emulator that reads too much */
    unsigned char *map = mmap(NULL, body + 2 * page, guard, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED || (body && mprotect(map + page, body, PROT_READ | PROT_WRITE))) fail("cannot map a buffer");
    return (struct block){map + page, map + page + body - bytes, map + page + body, 0};
}

static void unmap_block(struct block block) {
    size_t page = (size_t)getpagesize();
    munmap(block.first - page, (size_t)(block.end - block.first) + 2 * page);
}

void forget_pages(void *start, size_t bytes) {
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t first = ((uintptr_t)start + page - 1) & -page, end = ((uintptr_t)start + bytes) & -page;
    memset(start, 0, bytes);
    if (first < end) madvise((void *)first, end - first, MADV_DONTNEED);
}
#endif

void *unhashed(size_t bytes) {
    if (block_count == MAX_BLOCKS) fail("too many buffers");
    size_t after = is_staggered ? 16 * (2 * block_count + 1) : 0;
    struct block block = blocks[block_count++] = map_block(bytes + after);
    memset(block.first, FILL, (size_t)(block.end - block.first));
    return block.user;
}

void *guarded(size_t bytes) {
    void *user = unhashed(bytes);
    blocks[block_count - 1].hashed = 1;
    return user;
}

void leave_unhashed(void) { blocks[block_count - 1].hashed = 0; }

int side_of(size_t n) { return (int)(n < 200 ? n % 41 : n / 16); }

/* Frees every buffer and returns the hash of their contents. */
static uint64_t release(void) {
    uint64_t hash = 0xCBF29CE484222325u;
    while (block_count) {
        struct block block = blocks[--block_count];
        for (unsigned char *p = block.first; p < block.user; p++)
            if (*p != FILL) fail("write before the start of a buffer");
        for (unsigned char *p = block.user; block.hashed && p < block.end; p++)
            hash = (hash ^ *p) * 0x100000001B3u;
        unmap_block(block);
    }
    return hash;
}

static uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

uint64_t rnd(void) { return mix(rng += 0x9E3779B97F4A7C15u); }

float rnd_float(void) { return (float)(rnd() >> 40) / 8388608.0f - 1.0f; }

float awkward_float(void) {
    static const float special[] = {0.0f, -0.0f, 0.0f, -0.0f, __builtin_nanf(""), 1.0f, -1.0f, 1e-40f, 1e20f, -1e20f};
    if (current_seed == 1 || (current_seed == 2 && rnd() % 2)) return rnd_float();
    return special[rnd() % (current_seed == 2 ? 10 : 5)];
}

static int is_rare(void) { return (is_regular ? ++chances : rnd()) % period == 0; }

size_t stop_at(size_t n) {
    if (n == 0) return 0;
    if (period) {
        size_t at = 0;
        while (at < n && !is_rare()) at++;
        return at;
    }
    if (current_data == EARLY) return n > 2 ? 2 : n - 1;
    if (current_seed == 1) return n >= 64 ? n - 1 - n / 64 : n;
    return current_seed == 2 ? rnd() % n : n - 1;
}

int chance(unsigned percent) {
    if (period) return is_rare() != (percent > 50);
    const unsigned by_data[] = {[TYPICAL] = percent, [EARLY] = percent, [DENSE] = 98, [SPARSE] = 2, [RANDOM] = 50};
    return rnd() % 100 < by_data[current_data];
}

static void start(size_t n, uint64_t seed, enum data data) {
    rng = mix(seed * 1000003u + n);
    count = n;
    chances = 0;
    current_seed = seed;
    current_data = data;
    setting_up = 1;
    setup(n, seed);
    setting_up = 0;
}

static uint64_t check_case(uint64_t hash, size_t n, uint64_t seed, enum data data) {
    if (n > largest_checked) return hash;
    start(n, seed, data);
    run();
    return mix(mix(hash + result) + release()) + 1;
}

static void check(void) {
    /* The last size overflows 8- and 16-bit counters in every lane. */
    static const size_t large[] = {127, 128, 129, 257, 1000, 4096, 70001};
    enum { SMALL = 71 };
    uint64_t hash = 1;
    for (size_t k = 0; k < SMALL + sizeof large / sizeof *large; k++)
        for (uint64_t seed = 1; seed <= 3; seed++)
            hash = check_case(hash, k < SMALL ? k : large[k - SMALL], seed, TYPICAL);
    for (enum data data = EARLY; data < DATA_KINDS; data++)
        for (size_t n = 3; n < 3000; n *= 3)
            hash = check_case(hash, n, 1, data);
    printf("%016" PRIx64 "\n", hash);
}

static double batch(uint64_t calls) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    while (calls--) run();
    clock_gettime(CLOCK_MONOTONIC, &to);
    return (double)(to.tv_sec - from.tv_sec) * 1e9 + (double)(to.tv_nsec - from.tv_nsec);
}

static void serve_batches(enum data data) {
    size_t n;
    uint64_t calls;
    while (scanf("%zu %" SCNu64, &n, &calls) == 2) {
        if (n != count) {
            release();
            start(n, 1, data);
        }
        batch(calls / 4 + 1); /* another build had the caches and predictors */
        printf("%.3f\n", batch(calls) / (double)calls);
        fflush(stdout);
    }
}

static enum data data_named(const char *name) {
    is_staggered = !strcmp(name, "staggered");
    is_regular = sscanf(name, "every-%" SCNu64, &period) == 1;
    if (!strcmp(name, "never")) period = UINT64_MAX;
    if (is_staggered || period || sscanf(name, "one-in-%" SCNu64, &period) == 1) return TYPICAL;
    enum data data = TYPICAL;
    while (strcmp(name, data_names[data]))
        if (++data == DATA_KINDS) fail("unknown kind of data");
    return data;
}

int main(int argc, char **argv) {
    if ((argc == 2 || argc == 3) && !strcmp(argv[1], "check")) {
        if (argc == 3) largest_checked = strtoul(argv[2], NULL, 10);
        check();
    } else if (argc == 3 && !strcmp(argv[1], "time"))
        serve_batches(data_named(argv[2]));
    else
        fail("usage: check [LARGEST] | time DATA");
}
