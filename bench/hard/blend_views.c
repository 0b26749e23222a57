/* Where v is positive, u = v / 2 + w, for three array views that each have a stride in bytes, as Fortran's pointers do.
 * Hard: the strides are known only at run time, although they are nearly always the element's size. */
#include "kernel.h"

struct view { char *base; ptrdiff_t stride; };
#define AT(view, i) (*(float *)((view)->base + (i) * (view)->stride))

KERNEL void blend_views(const struct view *u, const struct view *v, const struct view *w, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++)
        if (AT(v, i) > 0)
            AT(u, i) = AT(v, i) * 0.5f + AT(w, i);
}

#include "harness.h"

static struct view views[3];
static float *written;
static size_t room;

void setup(size_t n, uint64_t seed) {
    room = seed == 1 ? n : 2 * n + 3;
    for (int k = 0; k < 3; k++) {
        float *data = guarded(room * sizeof *data);
        for (size_t i = 0; i < room; i++) data[i] = rnd_float();
        if (k == 0) written = data;
        ptrdiff_t step = seed == 2 ? (ptrdiff_t)(rnd() % 4) - 1 : 1;
        float *first = seed == 3 ? written + rnd() % 4 : step < 0 ? data + room - 1 : data;
        views[k] = (struct view){(char *)first, step * (ptrdiff_t)sizeof *data};
    }
}

void run(void) { blend_views(views, views + 1, views + 2, (ptrdiff_t)count); }
