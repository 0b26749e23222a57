// Runs each LOOP on many inputs, and prints a hash of its results, memory and errno.
#include "loop.h"
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, ROOM = 16 * PAGE, MAX_SHIFT = 20 };
enum data { TIES, WILD, POSITIVE, RARE_CASES, RISING, KINDS_OF_DATA };
enum place { AT_END, AT_START, ACROSS_PAGES, PLACES };

extern const struct loop *const __start_loops[], *const __stop_loops[];
static u64 hash, seed;
static jmp_buf failure;
static char *rooms[3];

void note(long value) { hash = (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15; }

void fail(long value) {
  note(value);
  longjmp(failure, 1);
}

long bits_of(double value) {
  long bits = -1;
  if (value == value)
    memcpy(&bits, &value, sizeof bits);
  return bits;
}

static u64 draw(void) {
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return seed ^ seed >> 32;
}

static void fill(const struct loop *loop, char *array, long length, enum data data) {
  static const double special[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, -3, 1e-40, 3e9, 2.5, -2147483648.0};
  for (long i = 0; i < length; i++, array += loop->size) {
    int is_rare = data == WILD ? draw() % 4 == 0 : data == RARE_CASES && draw() % 64 == 0;
    long value = data == TIES ? draw() % 7 - 3 : data == WILD ? draw() : data == RISING ? i / 3 + 1 : draw() % 99 + 1;
    double wide = is_rare ? special[draw() % 10] : data == WILD ? value / 0x1p48 : value;
    float narrow = wide;
    value = is_rare ? -(draw() % 2) : value;
    memcpy(array, !loop->is_float ? (void *)&value : loop->size == 4 ? (void *)&narrow : (void *)&wide, loop->size);
  }
}

static void note_array(const struct loop *loop, const char *array, long length) {
  for (long i = 0; i < length; i++, array += loop->size) {
    long value = 0;
    memcpy(&value, array, loop->size);
    note(!loop->is_float ? value : bits_of(loop->size == 4 ? *(float *)array : *(double *)array));
  }
}

// `b` starts `shift` elements after `a`, if they overlap.
static void try(const struct loop *loop, long n, enum data data, enum place place, int overlap, long shift) {
  long length = n * (loop->scale ? loop->scale : 1), whole = length + overlap * 2 * MAX_SHIFT;
  long offsets[] = {ROOM - whole * loop->size, 0, PAGE - (draw() % (whole + 1) % 500) * loop->size};
  char *arrays[3];
  for (int i = 0; i < 3; i++)
    fill(loop, arrays[i] = rooms[i] + offsets[place], whole, data);
  char *a = arrays[0] + overlap * MAX_SHIFT * loop->size, *b = overlap ? a + shift * loop->size : arrays[1];
  if (loop->is_terminated)
    memset(a + (length - 1) * loop->size, 0, loop->size);
  if (loop->is_read_only)
    mprotect(rooms[0], ROOM, PROT_READ);
  errno = 0;
  if (!setjmp(failure))
    note(loop->run(a, b, arrays[2], n, draw() % (n + 1)));
  note(errno);
  if (loop->is_read_only)
    mprotect(rooms[0], ROOM, PROT_READ | PROT_WRITE);
  for (int i = 0; i < 3; i++)
    note_array(loop, arrays[i], whole);
}

int main(void) {
  static const long lengths[] = {1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 37, 64, 65, 100, 128, 132, 200, 259, 700};
  for (int i = 0; i < 3; i++) {
    rooms[i] = (char *)mmap(0, ROOM + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    mprotect(rooms[i], ROOM, PROT_READ | PROT_WRITE);
  }
  for (const struct loop *const *loop = __start_loops; loop != __stop_loops; loop++) {
    // Named first, in case it crashes.
    printf("%s ", (*loop)->name);
    fflush(stdout);
    hash = seed = 1;
    for (enum data data = 0; data < KINDS_OF_DATA; data++) {
      for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (enum place place = 0; place < PLACES; place++)
          try(*loop, lengths[i], data, place, 0, 0);
      for (long shift = -MAX_SHIFT; (*loop)->overlaps && shift <= MAX_SHIFT; shift++)
        try(*loop, 100 + data, data, AT_END, 1, shift);
    }
    printf("%016lx\n", hash);
  }
}
