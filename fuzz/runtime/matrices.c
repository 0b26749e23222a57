/* Runs the nests that nests.inc describes from two libraries, on the same inputs, and stops at the first difference.
 * Each buffer is just long enough and touches an unreadable page. Some inputs have rows that are too short for their
 * loops, or buffers and rows that overlap. */
#include "matrices.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INPUTS = 40, MAX_ROWS = 1024, ARENA = 8 << 20, SECONDS_PER_NEST = 60 };
enum layout { VECTOR, FLAT, SHARED, FIXED, VARIABLE, TABLE };

struct shape {
    long rows, columns;
};

struct nest {
    const char *name;
    size_t size;
    int is_float, is_restrict, is_rust, levels;
    enum layout layouts[MATRICES];
};

static struct buffer {
    char *arena, *start;
    size_t bytes;
    void *rows[MAX_ROWS];
    size_t row_lengths[MAX_ROWS];
} buffers[MATRICES];
static char *given, *expected, place[200];
static void *libraries[2];
static uint64_t rng;

static size_t below(size_t bound) {
    uint64_t z = rng += 0x9E3779B97F4A7C15u;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    return (z ^ (z >> 27)) * 0x94D049BB133111EBu / 2048 % bound;
}

static void fail(const char *what) {
    fprintf(stderr, "%s: %s\n", place, what);
    _exit(1);
}

static void on_signal(int number) { fail(strsignal(number)); }

static void reach(struct shape *shape, long rows, long columns) {
    if (rows > shape->rows) shape->rows = rows;
    if (columns > shape->columns) shape->columns = columns;
}

/* Sizes start small. Later one of them may be longer than a tile or a panel. */
static void choose_sizes(size_t *sizes, int levels, int input) {
    size_t usual = levels == 2 ? 75 : levels == 3 ? 41 : 19, same = below(usual);
    for (int k = 0; k < SIZES; k++) sizes[k] = input < 6 ? below(input + 2) : input % 3 ? 1 + below(usual) : same;
    if (input > 6 && input % 5 == 0) sizes[below(SIZES)] = levels == 2 ? 250 + below(60) : levels == 3 ? 130 : 34;
}

static void fill(const struct nest *nest, char *cells, size_t length) {
    for (size_t k = 0; k < length; k++) {
        uint64_t bits = below(SIZE_MAX) * 0x9E3779B97F4A7C15u;
        double number = (double)(bits >> 40) / 0x1p24 - 0.4;
        if (!nest->is_float) memcpy(cells + k * nest->size, &bits, nest->size);
        else if (nest->size == 4) ((float *)cells)[k] = (float)number;
        else ((double *)cells)[k] = number;
    }
}

static void lay_out(const struct nest *nest, struct frame *frame, int k, struct shape shape, int is_awkward) {
    struct buffer *buffer = &buffers[k];
    enum layout layout = nest->layouts[k];
    size_t rows = shape.rows, columns = shape.columns, pitch = columns + below(2) * below(4);
    if (is_awkward && !below(4) && !(layout == TABLE && nest->is_rust))
        pitch = below(2) && columns ? columns - 1 : below(pitch + 1);
    pitch = layout == SHARED ? frame->sizes[1] : layout == FIXED ? FIXED_PITCH : pitch + (layout == VARIABLE && !pitch);
    size_t length = rows && columns ? (rows - 1) * pitch + columns : 0;
    buffer->bytes = length * nest->size;
    buffer->start = below(4) ? buffer->arena + ARENA - buffer->bytes : buffer->arena;
    fill(nest, buffer->start, length);
    int is_reversed = below(2);
    for (size_t row = 0; row < rows; row++) {
        buffer->rows[row] = buffer->start + (length ? (is_reversed ? rows - 1 - row : row) * pitch * nest->size : 0);
        buffer->row_lengths[row] = length ? columns : 0;
    }
    frame->views[k] = (struct view){buffer->start, length, pitch, buffer->rows, buffer->row_lengths, rows};
    if (!is_awkward || !length || below(4)) return;
    if (!nest->is_rust) {
        buffer->rows[below(rows)] = buffer->rows[below(rows)];
    } else if (below(4)) {
        buffer->row_lengths[below(rows)] -= 1 + below(2) * below(columns);
        frame->views[k].length -= 1 + below(2) * below(length);
    } else {
        frame->views[k].row_count--;
    }
}

/* Moves a matrix, or one of its rows, into the buffer of another. */
static void overlap(const struct nest *nest, struct frame *frame) {
    size_t guest = below(MATRICES), host = below(2) ? 0 : below(MATRICES);
    struct view *view = &frame->views[guest];
    int is_table = nest->layouts[guest] == TABLE;
    size_t length = is_table && view->row_count ? view->row_lengths[0] : view->length;
    size_t room = buffers[host].bytes / nest->size;
    if (!view->length || length > room) return;
    size_t offset = below(2) ? below(room - length + 1) : below(2) * (room - length);
    *(is_table ? &view->rows[below(view->row_count)] : &view->cells) = buffers[host].start + offset * nest->size;
}

static int is_nan(const void *at, size_t size) { return size == 4 ? isnan(*(float *)at) : isnan(*(double *)at); }

/* Any two NaNs are equal. */
static int differ(const struct nest *nest, const char *a, const char *b, size_t bytes) {
    if (!memcmp(a, b, bytes)) return 0;
    for (size_t at = 0; at < bytes; at += nest->size) {
        const void *x = a + at, *y = b + at;
        if (!memcmp(x, y, nest->size)) continue;
        if (!nest->is_float) return 1;
        if (!is_nan(x, nest->size) || !is_nan(y, nest->size)) return 1;
    }
    return 0;
}

static int call(const struct nest *nest, int library, struct frame *frame) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "run_%s", nest->name);
    void (*run)(struct frame *) = dlsym(libraries[library], symbol);
    if (!run) fail(dlerror());
    errno = 0;
    run(frame);
    return errno;
}

static void compare(const struct nest *nest, struct frame frame, const struct shape *shapes, int input) {
    const size_t *sizes = frame.sizes;
    snprintf(place, sizeof place, "%s on input %d: n=%zu m=%zu p=%zu", nest->name, input, sizes[0], sizes[1], sizes[2]);
    int is_awkward = input % 4 == 3;
    for (int k = 0; k < MATRICES; k++) lay_out(nest, &frame, k, shapes[k], is_awkward);
    for (int tries = 0; tries < 3 && input % 4 == 1 && !nest->is_restrict; tries++) overlap(nest, &frame);
    for (int k = 0; k < MATRICES; k++) memcpy(given + k * ARENA, buffers[k].start, buffers[k].bytes);
    struct frame reference = frame;
    int error = call(nest, 0, &reference);
    for (int k = 0; k < MATRICES; k++) {
        memcpy(expected + k * ARENA, buffers[k].start, buffers[k].bytes);
        memcpy(buffers[k].start, given + k * ARENA, buffers[k].bytes);
    }
    /* Rust's mathematics may or may not set errno. */
    if (call(nest, 1, &frame) != error && !nest->is_rust) fail("errno differs");
    if (frame.panic != reference.panic) fail("the panic differs");
    if (differ(nest, (char *)&frame.result, (char *)&reference.result, nest->size)) fail("the result differs");
    for (int k = 0; k < MATRICES; k++)
        if (differ(nest, buffers[k].start, expected + k * ARENA, buffers[k].bytes)) fail("memory differs");
}

static char *map(size_t bytes) {
    size_t page = (size_t)getpagesize();
    char *start = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, bytes, PROT_READ | PROT_WRITE)) fail("cannot map a buffer");
    return start + page;
}

#define NEST(name, size, is_float, is_restrict, is_rust, levels, reaches, ...)                    \
    rng = strtoull(name + sizeof "loop", NULL, 10);                                               \
    alarm(SECONDS_PER_NEST);                                                                      \
    for (int input = 0; input < INPUTS; input++) {                                                \
        struct nest nest = {name, size, is_float, is_restrict, is_rust, levels, {__VA_ARGS__}};   \
        struct frame frame = {0};                                                                 \
        struct shape shapes[MATRICES] = {0};                                                      \
        choose_sizes(frame.sizes, levels, input);                                                 \
        long n = frame.sizes[0], m = frame.sizes[1], p = frame.sizes[2];                          \
        reaches compare(&nest, frame, shapes, input);                                             \
    }

/* The arguments are the unoptimized library and the one under test. */
int main(int argc, char **argv) {
    if (argc != 3) fail("two libraries are needed");
    for (int k = 0; k < 2; k++)
        if (!(libraries[k] = dlopen(argv[k + 1], RTLD_NOW))) fail(dlerror());
    for (int k = 0; k < MATRICES; k++) buffers[k].arena = map(ARENA);
    given = map(MATRICES * ARENA), expected = map(MATRICES * ARENA);
    signal(SIGSEGV, on_signal), signal(SIGILL, on_signal), signal(SIGFPE, on_signal), signal(SIGALRM, on_signal);
#include "nests.inc"
}
