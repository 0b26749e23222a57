// The form that print<lathe-scev> finds for values that are no polynomials, and the relations between them.
// RUN: %plain_clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm %s -o - \
// RUN:   | %plain_opt -passes='sroa,simplifycfg' \
// RUN:   | %opt -passes='print<lathe-scev>,lathe-verify<no-vectorize>' -disable-output 2>&1 | FileCheck %s

typedef unsigned long long u64;
volatile u64 sink;
#define CASE(name, step) \
    void name(u64 x, u64 y, u64 n) { \
        for (u64 i = 0; i < n; i++) { \
            sink = x; \
            step; \
        } \
    }

CASE(geometric, x *= y)
CASE(coupled, u64 sum = x + y; x = y; y = sum)
CASE(shift, x >>= 1)
CASE(periodic, u64 held = x; x = y; y = held)
CASE(modular, x = (x + 1) % 10)
CASE(lagging, x = i * y)
CASE(saturating, x = x < y ? x + 1 : x)
CASE(piecewise, if (i < y) x += 3)
CASE(conditional, if (sink & 1) x += 2)
CASE(squared, x *= x)

void compact(u64 n) {
    for (u64 read = 0, kept = 0; read < n; read++)
        if (sink < kept) kept++;
}

void bisect(u64 n) {
    for (u64 low = 0, high = n; low < high;) {
        u64 middle = low + (high - low) / 2;
        if (sink) low = middle + 1;
        else high = middle;
    }
}
