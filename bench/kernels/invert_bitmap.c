/* Invert every byte of a bitmap held in a struct.
 * Hard: a byte store may overwrite the pointer and the size, so both are reloaded each time round. */
#include "kernel.h"

struct bitmap {
    uint8_t *bytes;
    size_t size;
};

KERNEL void invert_bitmap(struct bitmap *b) {
    for (size_t i = 0; i < b->size; i++)
        b->bytes[i] = (uint8_t)~b->bytes[i];
}

#include "harness.h"

static struct bitmap *map;

void setup(size_t n, uint64_t seed) {
    size_t low_byte = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof map->size - 1 : 0;
    map = unhashed(sizeof *map + 256);
    *map = (struct bitmap){ARRAY(uint8_t, n, rnd()), n};
    if (seed == 3 && n >= 64) /* the bytes start on the size field, and the first store zeroes it */
        *map = (struct bitmap){(uint8_t *)&map->size + low_byte, 255};
}

void run(void) {
    invert_bitmap(map);
    result = map->size + *(size_t *)(map + 1);
}
