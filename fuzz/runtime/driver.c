/* usage: driver PROBE.so REFERENCE.so SUBJECT.so [RUST-CALLER.so]
 * Runs every program of a batch on many inputs and prints a line for each program:
 *   NAME ok INPUTS   the subject agreed with the reference on this many inputs that the probe accepted
 *   NAME wrong WHY   it did not
 *   NAME invalid WHY the reference crashed or disagreed with the probe, which is a fault of the fuzzer
 * The programs named in FUZZ_SKIP, each followed by a space, get no input. With READABLE_GUARDS set, only writes
 * beyond an array fault. */
enum { MAX_STEPS = 6000, MAX_INDEX = 16000, ARENA = 1 << 19 };
#include "execute.h"

enum { INPUTS = 100, MARGIN = 512, SECONDS_PER_PROGRAM = 5 };

static int last_signal;

static void on_signal(int number) {
    last_signal = number;
    siglongjmp(escape, SIGNALLED);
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
        input = make_input(program, number);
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
    reserve_regions();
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
