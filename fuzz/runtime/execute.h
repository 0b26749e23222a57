/* Calls a generated program, and finds through its probe which memory it needs on an input. The file that includes
 * this one defines MAX_STEPS, MAX_INDEX and ARENA, the bytes that an array may take. */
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

enum ending { RETURNED, PANICKED, REJECTED, SIGNALLED };

/* The memory of one array, or of two that overlap. */
static struct region {
    u8 *writable, *read_only; /* two views of one arena between unreadable pages */
    i64 low, high;            /* the elements that the probe touched */
    int read, written;
    size_t start;             /* where `low` lies in the arena */
    u8 *initial, *probed, *expected;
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
static int steps;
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

void probe_cursor(u64 index) { REQUIRE(index < MAX_INDEX); }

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
    regions[k].written |= write, regions[k].read |= !write;
    return slot(regions[k].probed, k, index);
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
    for (int k = 0; k < ARRAYS; k++) regions[k].low = regions[k].high = lengths[k] = regions[k].read = regions[k].written = 0;
    for (int array = 0; array < program->array_count; array++) {
        int k = region_of(array);
        extend(k, shift_of(array), shift_of(array));
        if (program->arrays[array].content != CONTENT_COUNT) continue;
        store_integer(probe_touch(array, 0, 0), program->arrays[k].size, input.scalars[0]);
        store_integer(slot(regions[k].initial, k, shift_of(array)), program->arrays[k].size, input.scalars[0]);
    }
    call(code, 0, outcome);
}

static u8 *reserve(size_t bytes) {
    u8 *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) die("cannot reserve memory", strerror(errno));
    return memory;
}

static void reserve_regions(void) {
    for (int k = 0; k < ARRAYS; k++)
        regions[k].initial = reserve(ARENA), regions[k].probed = reserve(ARENA), regions[k].expected = reserve(ARENA);
}

static void *symbol(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW), *address = library ? dlsym(library, name) : NULL;
    if (!address) die(path, dlerror());
    return address;
}
