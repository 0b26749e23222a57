/* usage: timer PROBE.so STOCK.so LATHE.so RUST-CALLER.so NAME LENGTH DATA MILLISECONDS
 * Times two builds of one program in turns, for scripts/sweep. Prints "stock NS lathe NS" for a call, or "unusable" if
 * the program panics or is undefined on such input. DATA is one of
 *   typical            calm values, in arrays that start at a cache line
 *   every-P, one-in-P  with an outlier at regular or random distances
 *   staggered          in arrays that start at different places in a line
 *   overlap+D          where the arrays that may overlap lie D elements apart */
enum { MOST_WORK = 1 << 25, ARENA = 1 << 30 };
/* It grows with the length, so that a program that never ends is soon given up. */
static int allowed_work;
#define MAX_STEPS allowed_work
#define MAX_INDEX allowed_work
#include "execute.h"

#include <time.h>

enum { BATCH_NANOSECONDS = 100000, SCALARS_TRIED = 3, LINE = 64, PAGE = 4096 };
enum build { EMPTY, STOCK, LATHE, BUILDS };

static int is_staggered;
static struct frame frame;

static void read_data(const char *data) {
    unsigned long long period = 0;
    long long distance = 0;
    input.is_regular = sscanf(data, "every-%llu", &period) == 1;
    input.overlaps = sscanf(data, "overlap%lld", &distance) == 1;
    is_staggered = !strcmp(data, "staggered");
    if (!input.is_regular && !input.overlaps && !is_staggered && sscanf(data, "one-in-%llu", &period) != 1 && strcmp(data, "typical"))
        die(data, "no such kind of data");
    input.rarity = period ? period : (u64)-1;
    input.distance = distance;
}

/* Tries a few values of the scalars other than the length. */
static int find_input(void *probe_code, u64 length) {
    static struct outcome probe;
    allowed_work = (int)fmin(16000 + 4 * (f64)length * (f64)length, MOST_WORK);
    input.seed = mix(program->seed);
    input.data = CALM, input.stop = INT64_MIN, input.twins = 1;
    for (u64 k = 0; k < SCALARS_TRIED; k++) {
        input.scalars[0] = length;
        input.scalars[1] = PICK(u64, program->seed + k, 1, 3, 8);
        input.scalars[2] = length + 3;
        input.scalars[3] = PICK(u64, program->seed / 3 + k, 3, 77, 1);
        probe = (struct outcome){};
        run_probe(probe_code, &probe);
        if (probe.ending == RETURNED) return 1;
        if (steps >= MAX_STEPS) break;
    }
    return 0;
}

static void restore(int k) { memcpy(regions[k].writable + regions[k].start, slot(regions[k].initial, k, regions[k].low), bytes_of(k)); }

static void place(void) {
    for (int k = 0; k < program->array_count; k++) {
        /* Apart within a page, or the processor would take the loads for depending on the stores. */
        size_t size = (size_t)program->arrays[k].size, before = (size_t)-regions[k].low * size;
        size_t first = (before / PAGE + 1) * PAGE + (size_t)k * 7 * LINE + (is_staggered ? (size_t)(2 * k + 1) * size : 0);
        regions[k].writable = reserve(2 * (size_t)ARENA);
        regions[k].start = first - before;
        restore(k);
    }
    for (int array = 0; array < program->array_count; array++) {
        struct region *region = &regions[region_of(array)];
        frame.base[array] = region->writable + region->start + (shift_of(array) - region->low) * program->arrays[array].size;
        frame.length[array] = (u64)lengths[array];
    }
    for (int array = program->array_count; array < ARRAYS; array++) frame.base[array] = push_arena;
    frame.pushed = (u32 *)(push_arena + ARENA);
}

static f64 now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (f64)time.tv_sec * 1e9 + (f64)time.tv_nsec;
}

/* The probe vouches for one input only, so an array that is both read and written is put back before each call. */
static f64 time_calls(void *code, u64 calls) {
    const u64 *s = input.scalars;
    void **a = frame.base;
    int changing[ARRAYS], count = 0;
    for (int k = 0; k < program->array_count; k++)
        if (regions[k].read && regions[k].written) changing[count++] = k;
    f64 start = now();
    for (u64 call = 0; call < calls; call++) {
        for (int k = 0; k < count; k++) restore(changing[k]);
        frame.count = s[0], frame.pushed_length = 0;
        if (!program->is_rust)
            ((function *)code)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], s[0], s[1], s[2], s[3], &frame);
        else if (call_rust(code, s, &frame))
            fuzz_panic(1);
    }
    return (now() - start) / (f64)calls;
}

/* The fastest batch of each build counts. */
static void take_turns(void *code[BUILDS], f64 milliseconds, f64 least[BUILDS]) {
    for (int k = 0; k < BUILDS; k++) least[k] = fmax(time_calls(code[k], 1), 1);
    f64 spent = 0;
    for (int turn = 0; turn < 2 || spent < milliseconds * 1e6; turn++)
        for (int k = 0; k < BUILDS; k++) {
            u64 calls = (u64)(BATCH_NANOSECONDS / least[k]) + 1;
            if (calls > 1) time_calls(code[k], calls / 4 + 1); /* another build had the caches and predictors */
            least[k] = fmin(least[k], time_calls(code[k], calls));
            spent += k == STOCK ? fmax(least[k], BATCH_NANOSECONDS) : 0;
        }
}

int main(int argc, char **argv) {
    if (argc != 9) die("usage", "timer PROBE.so STOCK.so LATHE.so RUST-CALLER.so NAME LENGTH DATA MILLISECONDS");
    const char *name = argv[5];
    for (program = symbol(argv[1], "programs"); program->name && strcmp(program->name, name);) program++;
    if (program->is_rust) call_rust = symbol(argv[4], "call_rust");
    void *probe_code = symbol(argv[1], name), *code[] = {symbol(argv[2], "loop_0"), symbol(argv[2], name), symbol(argv[3], name)};
    reserve_regions();
    push_arena = reserve(ARENA);
    read_data(argv[7]);
    if (!find_input(probe_code, strtoull(argv[6], NULL, 10))) return puts("unusable"), 0;
    place();

    /* Rust checks what the probe does not, such as the lengths of slices. */
    if (sigsetjmp(escape, 0)) return puts("unusable"), 0;
    f64 least[BUILDS];
    take_turns(code, atof(argv[8]), least);
    printf("stock %.2f lathe %.2f\n", fmax(least[STOCK] - least[EMPTY], 1), fmax(least[LATHE] - least[EMPTY], 1));
}
