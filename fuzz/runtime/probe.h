/* What the probe shares with the driver. It follows frame.h. */
enum content { CONTENT_DATA, CONTENT_TERMINATED, CONTENT_COUNT };

struct array {
    int size, is_float;
    enum content content;
};

struct program {
    const char *name;
    u64 seed;
    int is_rust;
    int overlap_first, overlap_second; /* equal if no arrays overlap */
    int array_count;
    struct array arrays[ARRAYS];
};

/* The address of an element, which exists from now on. */
void *probe_touch(int array, i64 index, int write);
/* Rejects an input that runs too long. */
void probe_step(void);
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
