/* What a generated C function shares with the driver. frame.rs and printers/ir.py repeat the layout of `frame`. */
typedef __INT8_TYPE__ i8;
typedef __INT16_TYPE__ i16;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;
typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
#ifdef __SIZEOF_INT128__
typedef __int128 i128;
typedef unsigned __int128 u128;
#endif
typedef float f32;
typedef double f64;

enum { ARRAYS = 8, RESULTS = 8 };

struct frame {
    void *base[ARRAYS];
    u64 length[ARRAYS];
    u64 count;
    u64 results[RESULTS];
    f64 reals[RESULTS];
    u32 *pushed;
    u64 pushed_length, pushed_capacity;
};

[[gnu::cold, gnu::noreturn]] void fuzz_panic(i32 code);
[[gnu::cold]] void fuzz_grow(struct frame *frame);
void fuzz_visit(void *byte);
void fuzz_fill(u8 *bytes, u8 value, i32 size);
void fuzz_show(const u8 *bytes, i32 size);
[[gnu::const]] u32 fuzz_pure(u32 divisor);

static inline void push(struct frame *frame, u32 value) {
    if (frame->pushed_length == frame->pushed_capacity) fuzz_grow(frame);
    frame->pushed[frame->pushed_length++] = value;
}

#define MIN(T, a, b) ({ T a_ = (a), b_ = (b); (T)(a_ < b_ ? a_ : b_); })
#define MAX(T, a, b) ({ T a_ = (a), b_ = (b); (T)(a_ > b_ ? a_ : b_); })
#define LOOSE(T, address, byte) ((struct [[gnu::packed, gnu::may_alias]] { T value; } *)((char *)(address) + byte))->value
#define OVERFLOWS(op, T, a, b) ({ T out_; __builtin_##op##_overflow(a, b, &out_); })
#define SATURATE(T, lo, hi, a) ({ __typeof__(+(a)) f_ = (a); (T)(f_ != f_ ? 0 : f_ <= lo ? lo : f_ >= hi ? hi : (T)f_); })

#define TRANSFER(T, Sum) \
    static inline void transfer_##T(T *restrict to, const T *restrict from, T addend) { *to = (T)((Sum)*from + addend); }
TRANSFER(i8, u32) TRANSFER(i16, u32) TRANSFER(i32, u32) TRANSFER(i64, u64) TRANSFER(f32, f32)
TRANSFER(u8, u32) TRANSFER(u16, u32) TRANSFER(u32, u32) TRANSFER(u64, u64) TRANSFER(f64, f64)

#define REASSOCIABLE_ADD(T) \
    static inline T reassociable_add_##T(T a, T b) { _Pragma("clang fp reassociate(on)") return a + b; }
REASSOCIABLE_ADD(f32) REASSOCIABLE_ADD(f64)
