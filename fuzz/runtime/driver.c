/* usage: driver PROBE.so REFERENCE.so SUBJECT.so [RUST-CALLER.so]
 * Runs every program of a batch on many inputs and prints a line for each program:
 *   NAME ok INPUTS   the subject agreed with the reference on this many inputs that the probe accepted
 *   NAME wrong WHY   it did not
 *   NAME invalid WHY the reference crashed or disagreed with the probe, which is a fault of the fuzzer
 * The programs named in FUZZ_SKIP, each followed by a space, get no input. With READABLE_GUARDS set, only writes
 * beyond an array fault. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "frame.h"
#include "probe.h"
#include "input.h"
#include "library.h"
#include "host.h"

enum { INPUTS = 100, MAX_STEPS = 6000, MAX_INDEX = 16000, MARGIN = 512, ARENA = 1 << 19, SECONDS_PER_PROGRAM = 5 };
enum ending { RETURNED, PANICKED, REJECTED, SIGNALLED };

/* The memory of one array, or of two that overlap. */
static struct region {
    u8 *writable, *read_only; /* two views of one arena between unreadable pages */
    i64 low, high;            /* the elements that the probe touched */
    int written;
    size_t start;             /* where `low` lies in the arena */
    alignas(8) u8 initial[ARENA], probed[ARENA], expected[ARENA];
} regions[ARRAYS];

struct outcome {
    enum ending ending;
    u64 panic, pushed_hash, visited_hash;
    int error_number, float_exceptions;
    struct frame frame;
};

typedef void function(void *, void *, void *, void *, void *, void *, void *, void *, u64, u64, u64, u64, struct frame *);
static u64 (*call_rust)(void *function, const u64 *scalars, struct frame *frame);

static const struct program *program;
static struct input input;
static i64 lengths[ARRAYS];
static int steps, last_signal;
static u64 panic_code, visited_hash;
static u8 *push_arena;
static struct magnitudes {
    f64 largest, cancelled, zeroed;
} magnitudes;
static sigjmp_buf escape;

static void die(const char *what, const char *why) {
    fprintf(stderr, "driver: %s: %s\n", what, why);
    exit(2);
}

static int shares(int array) { return input.overlaps && array == program->overlap_second && array != program->overlap_first; }
static int region_of(int array) { return shares(array) ? program->overlap_first : array; }
static i64 shift_of(int array) { return shares(array) ? input.distance : 0; }
static u8 *slot(u8 *memory, int array, i64 index) { return memory + ARENA / 2 + index * program->arrays[array].size; }
static size_t bytes_of(int k) { return (size_t)(regions[k].high - regions[k].low) * (size_t)program->arrays[k].size; }

void fuzz_panic(i32 code) {
    panic_code = (u64)code;
    siglongjmp(escape, PANICKED);
}

/* The vector always ends at an unreadable page, so growing moves it. */
void fuzz_grow(struct frame *frame) {
    frame->pushed_capacity = 2 * frame->pushed_capacity + 3;
    u32 *moved = (u32 *)(push_arena + ARENA) - frame->pushed_capacity;
    frame->pushed = memmove(moved, frame->pushed, frame->pushed_length * sizeof *moved);
}

void fuzz_visit(void *byte) { visited_hash = mix(visited_hash + 1 + (*(u8 *)byte)++); }

void fuzz_fill(u8 *bytes, u8 value, i32 size) { memset(bytes, value, (size_t)size); }

void fuzz_show(const u8 *bytes, i32 size) {
    u8 copy[size]; /* through a function that AddressSanitizer watches */
    memcpy(copy, bytes, sizeof copy);
    for (i32 k = 0; k < size; k++) visited_hash = mix(visited_hash + 1 + copy[k]);
}

u32 fuzz_pure(u32 divisor) {
    if (!divisor) raise(SIGFPE);
    return 1000000 / divisor;
}

void probe_reject(void) { siglongjmp(escape, REJECTED); }

void probe_trap(void) {
    REQUIRE(program->is_rust);
    fuzz_panic(1);
}

void probe_step(void) { REQUIRE(++steps < MAX_STEPS); }

f64 probe_float(f64 value) {
    REQUIRE(!(program->promises & NO_NANS && isnan(value)) && !(program->promises & NO_INFINITIES && isinf(value)));
    return value;
}

/* In any order, a partial sum is at most the largest result plus twice all that cancelled, and a partial product at
 * most the largest result times all that was multiplied by zero. */
void probe_exact(char operation, f64 x, f64 y) {
    REQUIRE(operation != '/' && x == trunc(x) && y == trunc(y));
    if (operation == '-') y = -y;
    magnitudes.largest = fmax(fmax(magnitudes.largest, fabs(operation == '*' ? x * y : x + y)), fmax(fabs(x), fabs(y)));
    if (operation != '*' && x * y < 0) magnitudes.cancelled += fmin(fabs(x), fabs(y));
    if (operation == '*' && x * y == 0) magnitudes.zeroed *= fmax(fabs(x + y), 1);
    REQUIRE(magnitudes.largest + 2 * magnitudes.cancelled < 0x1p24 && magnitudes.zeroed < 0x1p100);
}

static void create_element(int k, i64 index) {
    make_element(slot(regions[k].initial, k, index), &input, &program->arrays[k], k, index);
    memcpy(slot(regions[k].probed, k, index), slot(regions[k].initial, k, index), (size_t)program->arrays[k].size);
}

static void extend(int k, i64 low, i64 high) {
    while (regions[k].low > low) create_element(k, --regions[k].low);
    while (regions[k].high < high) create_element(k, regions[k].high++);
}

void *probe_touch(int array, i64 index, int write) {
    DEFINED(index < MAX_INDEX && index >= (program->is_rust ? 0 : -MAX_INDEX));
    int k = region_of(array);
    if (index >= lengths[array]) lengths[array] = index + 1;
    index += shift_of(array);
    extend(k, index, index + 1);
    regions[k].written |= write;
    return slot(regions[k].probed, k, index);
}

static void on_signal(int number) {
    last_signal = number;
    siglongjmp(escape, SIGNALLED);
}

static void call(void *code, int is_rust, struct outcome *outcome) {
    struct frame *frame = &outcome->frame;
    const u64 *s = input.scalars;
    void *a[ARRAYS];
    for (int k = 0; k < ARRAYS; k++) a[k] = (void *)((uintptr_t)frame->base[k] - (program->arrays[k].in_segment ? SEGMENT_BASE : 0));
    frame->count = s[0];
    frame->pushed_capacity = input.seed % 3 ? s[2] : 0;
    frame->pushed = (u32 *)(push_arena + ARENA) - frame->pushed_capacity;
    panic_code = visited_hash = 0;
    errno = 0;
    if (program->traps_floats) feclearexcept(FE_ALL_EXCEPT);
    switch (sigsetjmp(escape, 0)) {
    case PANICKED: outcome->ending = PANICKED; break;
    case REJECTED: outcome->ending = REJECTED; return;
    case SIGNALLED: outcome->ending = SIGNALLED; return;
    default:
        if (is_rust)
            panic_code = call_rust(code, s, frame);
        else
            ((function *)code)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], s[0], s[1], s[2], s[3], frame);
        outcome->ending = panic_code ? PANICKED : RETURNED;
        for (u64 i = 0; i < frame->pushed_length; i++) outcome->pushed_hash = mix(outcome->pushed_hash + frame->pushed[i]);
    }
    outcome->panic = panic_code;
    outcome->visited_hash = visited_hash;
    outcome->error_number = is_rust || program->promises & NO_ERRNO ? 0 : errno;
    outcome->float_exceptions = program->traps_floats ? fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) : 0;
}

static void run_probe(void *code, struct outcome *outcome) {
    steps = 0;
    magnitudes = (struct magnitudes){.zeroed = 1};
    for (int k = 0; k < ARRAYS; k++) regions[k].low = regions[k].high = lengths[k] = regions[k].written = 0;
    for (int array = 0; array < program->array_count; array++) {
        int k = region_of(array);
        extend(k, shift_of(array), shift_of(array));
        if (program->arrays[array].content != CONTENT_COUNT) continue;
        store_integer(probe_touch(array, 0, 0), program->arrays[k].size, input.scalars[0]);
        store_integer(slot(regions[k].initial, k, shift_of(array)), program->arrays[k].size, input.scalars[0]);
    }
    call(code, 0, outcome);
}

/* Puts each region against the end of its arena, against the start, or across a page boundary. */
static void place(struct frame *frame) {
    u64 rng = input.seed;
    for (int k = 0; k < program->array_count; k++) {
        size_t size = (size_t)program->arrays[k].size, bytes = bytes_of(k), last = ARENA - bytes;
        size_t across = ARENA / 4 - below(&rng, (bytes < ARENA / 8 ? bytes : 0) / size + 1) * size;
        regions[k].start = PICK(size_t, below(&rng, 4), last, last, 0, across);
    }
    for (int array = 0; array < program->array_count; array++) {
        struct region *region = &regions[region_of(array)];
        u8 *low = (region->written ? region->writable : region->read_only) + region->start;
        frame->base[array] = low + (shift_of(array) - region->low) * program->arrays[array].size;
        /* A short slice makes Rust panic part of the way through what the probe did. */
        int cut = program->is_rust && below(&rng, 12) == 0;
        frame->length[array] = cut ? below(&rng, (u64)lengths[array] + 1) : (u64)lengths[array];
    }
    for (int array = program->array_count; array < ARRAYS; array++) frame->base[array] = push_arena;
}

/* A region with its margins, as offsets in the arena. */
static size_t window_start(int k) { return regions[k].start < MARGIN ? 0 : regions[k].start - MARGIN; }
static size_t window_end(int k) { return MIN(size_t, regions[k].start + bytes_of(k) + MARGIN, ARENA); }

/* Tells AddressSanitizer, if it is there, that the margins are or are no longer out of bounds. */
static void mark_margins(void (*mark)(const volatile void *, size_t)) {
    for (int k = 0; mark && k < program->array_count; k++) {
        u8 *arena = regions[k].written ? regions[k].writable : regions[k].read_only;
        size_t first = window_start(k) & ~7u, end = regions[k].start + bytes_of(k);
        mark(arena + first, regions[k].start - first);
        mark(arena + end, ((window_end(k) + 7) & ~7u) - end);
    }
}

static void run(void *code, const struct frame *frame, struct outcome *outcome) {
    for (int k = 0; k < program->array_count; k++) {
        u8 *arena = regions[k].writable;
        u64 noise = PICK(u64, input.seed + (u64)k, 0, -1, 0x7F7F7F7F7F7F7F7F, 0x8080808080808080, input.seed);
        for (size_t at = window_start(k) & ~7u; at < window_end(k); at += 8) memcpy(arena + at, &noise, 8);
        memcpy(arena + regions[k].start, slot(regions[k].initial, k, regions[k].low), bytes_of(k));
    }
    *outcome = (struct outcome){.frame = *frame};
    mark_margins(__asan_poison_memory_region);
    call(code, program->is_rust, outcome);
    mark_margins(__asan_unpoison_memory_region);
}

/* Any two NaNs agree, and so do two zeros where their sign is left open. */
static int same_element(const void *a, const void *b, struct array array) {
    if (!memcmp(a, b, (size_t)array.size)) return 1;
    if (!array.is_float) return 0;
    f64 x = array.size == 4 ? *(f32 *)a : *(f64 *)a, y = array.size == 4 ? *(f32 *)b : *(f64 *)b;
    return (isnan(x) && isnan(y)) || (program->promises & UNSIGNED_ZEROS && x == y);
}

static char why[200];
#define BECAUSE(...) (snprintf(why, sizeof why, __VA_ARGS__), 1)

/* Compares part of an arena with `expected`, which holds what should be at `start`. */
static int memory_differs(int k, size_t start, size_t end, const u8 *expected) {
    struct array array = program->arrays[k];
    const u8 *arena = regions[k].writable;
    if (!memcmp(arena + start, expected, end - start)) return 0;
    for (size_t at = start; at < end; at += (size_t)array.size)
        if (!same_element(arena + at, expected + (at - start), array))
            return BECAUSE("a%d[%lld] differs", k, ((long long)at - (long long)regions[k].start) / array.size + regions[k].low);
    return 0;
}

static int outcome_differs(const struct outcome *expected, const struct outcome *got) {
    const struct frame *want = &expected->frame, *have = &got->frame;
    if (got->ending == SIGNALLED) return BECAUSE("%s", last_signal == SIGVTALRM ? "it does not end" : strsignal(last_signal));
    if (got->panic != expected->panic) return BECAUSE("the panic differs");
    if (got->visited_hash != expected->visited_hash) return BECAUSE("the calls to fuzz_visit or fuzz_show differ");
    for (int k = 0; k < RESULTS; k++) {
        if (have->results[k] != want->results[k])
            return BECAUSE("results[%d] is %lld, not %lld", k, (long long)have->results[k], (long long)want->results[k]);
        if (!same_element(&have->reals[k], &want->reals[k], (struct array){8, 1, CONTENT_DATA}))
            return BECAUSE("reals[%d] is %a, not %a", k, have->reals[k], want->reals[k]);
    }
    if (have->pushed_length != want->pushed_length || got->pushed_hash != expected->pushed_hash)
        return BECAUSE("the pushed values differ");
    return 0;
}

static int reference_is_invalid(const struct outcome *probe, const struct outcome *reference) {
    if (program->is_rust && reference->ending == PANICKED) return 0;
    if (outcome_differs(probe, reference)) return 1;
    for (int k = 0; k < program->array_count; k++) {
        struct region *region = &regions[k];
        if (memory_differs(k, region->start, region->start + bytes_of(k), slot(region->probed, k, region->low))) return 1;
    }
    return 0;
}

static int subject_is_wrong(void *code, const struct frame *frame, const struct outcome *reference) {
    static struct outcome subject;
    for (int k = 0; k < program->array_count; k++)
        memcpy(regions[k].expected, regions[k].writable + window_start(k), window_end(k) - window_start(k));
    run(code, frame, &subject);
    if (outcome_differs(reference, &subject)) return 1;
    if (subject.error_number != reference->error_number)
        return BECAUSE("errno is %d, not %d", subject.error_number, reference->error_number);
    if (subject.float_exceptions) return BECAUSE("integer code raises floating-point exceptions %#x", subject.float_exceptions);
    for (int k = 0; k < program->array_count; k++)
        if (memory_differs(k, window_start(k), window_end(k), regions[k].expected)) return 1;
    return 0;
}

static void report(const char *verdict, int number) {
    const u64 *s = input.scalars;
    printf("%s %s %s on input %d: n=%d small=%d position=%d wild=%#llx, %s data", program->name, verdict, why, number,
           (int)s[0], (int)s[1], (int)s[2], (unsigned long long)s[3], data_names[input.data]);
    if (shares(program->overlap_second))
        printf(", a%d = a%d%+d", program->overlap_second, program->overlap_first, (int)input.distance);
    printf("\n");
}

static int is_skipped(void) {
    char word[64];
    snprintf(word, sizeof word, "%s ", program->name);
    return getenv("FUZZ_SKIP") && strstr(getenv("FUZZ_SKIP"), word);
}

static void test_program(void *probe_code, void *reference_code, void *subject_code) {
    static struct outcome probe, reference;
    int accepted = 0, inputs = is_skipped() ? 0 : INPUTS;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = SECONDS_PER_PROGRAM}, NULL);
    for (int number = 0; number < inputs; number++) {
        input = make_input(program->seed, program->promises, number);
        probe = (struct outcome){};
        run_probe(probe_code, &probe);
        if (probe.ending == REJECTED) continue;
        if (probe.ending == SIGNALLED && BECAUSE("the probe crashed")) return report("invalid", number);
        struct frame frame = {};
        place(&frame);
        run(reference_code, &frame, &reference);
        if (reference_is_invalid(&probe, &reference)) return report("invalid", number);
        if (subject_is_wrong(subject_code, &frame, &reference)) return report("wrong", number);
        accepted++;
    }
    printf("%s ok %d\n", program->name, accepted);
}

static int arena_file(void) {
    int file = memfd_create("arena", 0);
    if (file < 0 || ftruncate(file, ARENA)) die("cannot make an arena", strerror(errno));
    return file;
}

static u8 *map_between_guards(int file, int protection) {
    u8 *space = mmap(NULL, 3 * ARENA, getenv("READABLE_GUARDS") ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED || mmap(space + ARENA, ARENA, protection, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        die("cannot map an arena", strerror(errno));
    return space + ARENA;
}

static void *symbol(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW), *address = library ? dlsym(library, name) : NULL;
    if (!address) die(path, dlerror());
    return address;
}

/* After LTO the program is inside its caller. */
static void *subject(const char *path, const char *name) {
    char caller[80];
    snprintf(caller, sizeof caller, "calling_%s", name);
    void *library = dlopen(path, RTLD_NOW), *address = library ? dlsym(library, caller) : NULL;
    return address ? address : symbol(path, name);
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) die("usage", "driver PROBE.so REFERENCE.so SUBJECT.so [RUST-CALLER.so]");
    set_segment_base();
    if (argc == 5) call_rust = symbol(argv[4], "call_rust");
    for (int k = 0; k < ARRAYS; k++) {
        int file = arena_file();
        regions[k].writable = map_between_guards(file, PROT_READ | PROT_WRITE);
        regions[k].read_only = map_between_guards(file, PROT_READ);
    }
    push_arena = map_between_guards(arena_file(), PROT_READ | PROT_WRITE);
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
    for (size_t k = 0; k < sizeof signals / sizeof *signals; k++)
        sigaction(signals[k], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    for (program = symbol(argv[1], "programs"); program->name; program++)
        test_program(symbol(argv[1], program->name), symbol(argv[2], program->name), subject(argv[3], program->name));
}
