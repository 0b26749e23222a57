/* Random inputs. Every element is a pure function of the input's seed and its place, so it can be made on demand. */
enum data { CALM, TINY, WILD, EDGES, RISING, FALLING };
static const char *const data_names[] = {"calm", "tiny", "wild", "edge", "rising", "falling"};

struct input {
    u64 seed;
    u64 scalars[4]; /* n, small, position, wild */
    enum data data;
    u64 rarity;     /* one calm element in this many is an outlier */
    int is_regular; /* at even distances */
    i64 stop;       /* and so is this one, in some arrays */
    int twins;      /* calm arrays are equal but for their outliers */
    int overlaps, promises, has_signalling_nans;
    i64 distance;   /* between overlapping arrays, in elements */
};

static u64 mix(u64 z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

static u64 below(u64 *rng, u64 bound) { return mix(*rng += 0x9E3779B97F4A7C15u) % bound; }

#define PICK(T, bits, ...) (((const T[]){__VA_ARGS__})[(bits) % (sizeof((const T[]){__VA_ARGS__}) / sizeof(T))])

/* Inputs come in order of length at first, so that the first failure is a small one. */
static struct input make_input(const struct program *program, int number) {
    u64 rng = mix(program->seed * 1000 + (u64)number), any = -1;
    struct input input = {.seed = below(&rng, any), .promises = program->promises, .has_signalling_nans = program->has_signalling_nans};
    u64 n = number < 20 ? (u64)number : number < 44 ? 20 + below(&rng, 60) : 80 + below(&rng, 240);
    if (number >= 44 && number % 4 == 0) n = (n & ~31u) + below(&rng, 3) - 1;
    u64 bits = below(&rng, any), power = 1ull << below(&rng, 64);
    u64 edge = PICK(u64, bits, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, any / 2);
    u64 near_n = n + below(&rng, 4), within_n = below(&rng, n + 1);
    input.scalars[0] = n;
    input.scalars[1] = below(&rng, 3) ? below(&rng, 13) : 1;
    input.scalars[2] = below(&rng, 2) ? within_n : near_n;
    input.scalars[3] = PICK(u64, below(&rng, any), bits, bits % 10, bits % 100, bits % 1000, -(bits % 40), power, edge);
    input.data = PICK(enum data, below(&rng, any), CALM, CALM, CALM, CALM, CALM, CALM, TINY, TINY, WILD, WILD, EDGES, RISING, FALLING);
    input.rarity = PICK(u64, below(&rng, any), any, any, any, 300, 100, 30, 4);
    input.stop = below(&rng, 3) ? (i64)below(&rng, n + 1) : (i64)n - (i64)below(&rng, 3);
    input.twins = (int)below(&rng, 2);
    input.overlaps = below(&rng, 3) != 0;
    i64 reach = PICK(i64, below(&rng, any), 1, 4, 9, 40, 140, (i64)n + 1);
    input.distance = below(&rng, 6) ? (i64)below(&rng, 2 * (u64)reach + 1) - reach : (i64)n - (i64)below(&rng, 2);
    return input;
}

static u64 integer_element(enum data data, int size, i64 index, u64 bits) {
    u64 sign = 1ull << (8 * size - 1);
    switch (data) {
    case CALM: return 32 + bits % 64;
    case TINY: return bits % 5 - 1;
    case WILD: return bits >> (bits % 4 ? 0 : bits / 4 % 64);
    case EDGES: return PICK(u64, bits, 0, 0, -1, 1, 7, 7, 10, 127, sign, sign - 1, sign + 1, -2);
    case RISING: return (u64)index / 2 + bits % 3;
    case FALLING: return 200 - (u64)index / 2 - bits % 3;
    }
    __builtin_unreachable();
}

static f64 float_element(enum data data, int size, i64 index, u64 bits) {
    f64 fraction = (f64)(bits >> 11) / 0x1p53, denormal = size == 4 ? 1e-42 : 1e-320;
    switch (data) {
    case CALM: return 32 + 63 * fraction;
    case TINY: return PICK(f64, bits, 0.0, -0.0, 0.0, -0.0, 1, -1, 0.5, 2.5) * (index & 64 ? 0 : 1);
    case WILD: return (fraction - 0.5) * PICK(f64, bits, 2, 300, 7e4, 5e9, 4e19, 1e-37);
    case EDGES: return PICK(f64, bits, 0.0, -0.0, NAN, NAN, INFINITY, -INFINITY, -1, 7, denormal, 0x1p31, -0x1p31, 1e30);
    default: return (f64)(i64)integer_element(data, size, index, bits);
    }
}

/* Puts an outlier that the program may meet in place of one that it may not. */
static f64 as_promised(f64 value, int promises) {
    if (isnan(value)) return promises & NO_NANS ? 7 : value;
    if (promises & EXACT) return fabs(value) < 400 ? trunc(value) : copysign(400, value);
    return promises & NO_INFINITIES && fabs(value) > 1e6 ? copysign(1e6, value) : value;
}

static void store_integer(void *to, int size, u64 value) {
    if (size == 1) *(u8 *)to = (u8)value;
    if (size == 2) *(u16 *)to = (u16)value;
    if (size == 4) *(u32 *)to = (u32)value;
    if (size == 8) *(u64 *)to = value;
}

static void make_signalling(void *element, int size) {
    if (size == 4 && isnan(*(f32 *)element)) store_integer(element, size, 0x7FA00000);
    if (size == 8 && isnan(*(f64 *)element)) store_integer(element, size, 0x7FF4000000000000);
}

static void make_element(void *to, const struct input *input, const struct array *array, int number, i64 index) {
    u64 own_seed = mix(input->seed + (u64)number + 1), own = mix(own_seed + (u64)index);
    enum data data = input->data;
    u64 place = input->is_regular ? (u64)index + 1 : own >> 20;
    if (data == CALM && (place % input->rarity == 0 || (index == input->stop && own_seed % 2))) data = EDGES;
    u64 bits = data == CALM && input->twins ? mix(input->seed + (u64)index) : own;
    if (array->content == CONTENT_TERMINATED && (u64)llabs(index) >= input->scalars[0])
        store_integer(to, array->size, 0);
    else if (!array->is_float)
        store_integer(to, array->size, integer_element(data, array->size, index, bits));
    else if (array->size == 4)
        *(f32 *)to = (f32)as_promised(float_element(data, 4, index, bits), input->promises);
    else
        *(f64 *)to = as_promised(float_element(data, 8, index, bits), input->promises);
    if (array->is_float && input->has_signalling_nans && own >> 63) make_signalling(to, array->size);
}
