/* What a generated nest gets from matrices.c. matrices.rs has the same layout. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum { SIZES = 3, MATRICES = 6, FIXED_PITCH = 44 };

struct view {
    void *cells;
    size_t length, pitch;
    void **rows;
    size_t *row_lengths, row_count;
};

struct frame {
    size_t sizes[SIZES];
    struct view views[MATRICES];
    /* The source line of a panic, or 0. */
    uint64_t panic;
    uint64_t result;
};
