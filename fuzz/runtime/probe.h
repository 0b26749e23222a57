/* What the probe shares with the driver. It follows frame.h. */
enum content { CONTENT_DATA, CONTENT_TERMINATED, CONTENT_COUNT };
/* As in model.py. */
enum promise { NO_NANS = 1, NO_INFINITIES = 2, UNSIGNED_ZEROS = 4, EXACT = 8, NO_ERRNO = 16 };

struct array {
    int size, is_float;
    enum content content;
    int in_segment;
};

struct program {
    const char *name;
    u64 seed;
    int is_rust, promises, traps_floats, has_signalling_nans;
    int overlap_first, overlap_second; /* equal if no arrays overlap */
    int array_count;
    struct array arrays[ARRAYS];
};

/* The address of an element, which exists from now on. */
void *probe_touch(int array, i64 index, int write);
/* Rejects a pointer so many elements into an array that it would leave the mapping. */
void probe_cursor(u64 index);
/* Rejects an input that runs too long. */
void probe_step(void);
/* Rejects a value that the program has promised not to meet. */
f64 probe_float(f64 value);
/* Rejects arithmetic whose result might change with its order. */
void probe_exact(char operation, f64 x, f64 y);
[[gnu::noreturn]] void probe_reject(void);
/* For what is a panic in Rust and undefined elsewhere. */
[[gnu::noreturn]] void probe_trap(void);

#define REQUIRE(condition) ((condition) ? (void)0 : probe_reject())
#define DEFINED(condition) ((condition) ? (void)0 : probe_trap())

static inline void *probe_touch_all(int array, i64 index, int count, int write) {
    void *first = probe_touch(array, index, write);
    if (count > 1) probe_touch(array, index + count - 1, write);
    return first;
}

/* Checks an index into a local array. */
static inline i64 probe_inside(i64 index, int count, int length) {
    DEFINED(index >= 0 && index <= length - count);
    return index;
}
