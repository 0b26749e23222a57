/* What a C or C++ driver needs. Including this file ends the kernel and starts its driver. */
#ifndef HARNESS_H
#define HARNESS_H
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The driver defines these two. Seed 1 is typical data and is the one timed; 2 and 3 are awkward. */
void setup(size_t n, uint64_t seed);
void run(void);

/* The `n` of the last setup. */
extern size_t count;
/* What run() got from the kernel. */
extern uint64_t result;
/* Nonzero inside setup(). */
extern int setting_up;

/* Bytes that end at an unreadable page, live until the next setup and count towards the hash. */
void *guarded(size_t bytes);
/* The same but left out of the hash, for memory that holds addresses. */
void *unhashed(size_t bytes);
/* Leaves the latest buffer out of the hash after all. */
void leave_unhashed(void);
/* Zeroes bytes of a buffer, and makes its whole pages untouched ones, as a large calloc gives them. */
void forget_pages(void *start, size_t bytes);

/* The side of a nest, whose work may be the cube of that. */
int side_of(size_t n);

uint64_t rnd(void);
/* Uniform in [-1, 1). */
float rnd_float(void);
/* Like rnd_float, but awkward seeds give many ties, signed zeros and NaNs. */
float awkward_float(void);
/* Where a search over n elements should stop; n means nowhere. Follows --data early, and the rates. */
size_t stop_at(size_t n);
/* True `percent` times in 100 on typical data. Follows --data dense, sparse and random, and the rates. */
int chance(unsigned percent);

#ifdef __cplusplus
}
#endif

/* A guarded array whose element `i` is the last argument. */
#define ARRAY(type, length, ...)                                   \
    ({                                                             \
        size_t length_ = (length);                                 \
        type *array_ = (type *)guarded(length_ * sizeof(type));    \
        for (size_t i = 0; i < length_; i++)                       \
            array_[i] = (__VA_ARGS__);                             \
        array_;                                                    \
    })

static inline uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#ifdef __cplusplus
#include <new>
#include <vector>

/* Containers get guard pages too. Later blocks are padded to stay aligned: the library puts words in odd-sized ones. */
void *operator new(size_t bytes) { return guarded(setting_up ? bytes : (bytes + 15) / 16 * 16); }
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}

template <class T> std::vector<T> *vector_of(const T *first, size_t length) {
    return new (unhashed(sizeof(std::vector<T>))) std::vector<T>(first, first + length);
}
#define VECTOR(type, length, ...) vector_of(ARRAY(type, length, __VA_ARGS__), length)
#endif
#endif
