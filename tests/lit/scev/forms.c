// The form that print<lathe-scev> finds for values that are no polynomials, and the relations between them.
// RUN: %plain_clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm %s -o - \
// RUN:   | %plain_opt -passes='sroa,simplifycfg' \
// RUN:   | %opt -passes='print<lathe-scev>,lathe-verify<no-vectorize>' -disable-output 2>&1 | FileCheck %s --match-full-lines

typedef unsigned long long u64;
volatile u64 sink;
#define CASE(name, step) \
    void name(u64 x, u64 y, u64 n) { \
        for (u64 i = 0; i < n; i++) { \
            sink = x; \
            step; \
        } \
    }

// CHECK-LABEL: scalar evolution of geometric:
// CHECK: %x.addr.0 = %x.addr.0; geometric: power0({0,+,1}<%for.cond>, %x, %y)
CASE(geometric, x *= y)
// CHECK-LABEL: scalar evolution of coupled:
// CHECK: %y.addr.0 = %y.addr.0; coupled: power0({0,+,1}<%for.cond>, %y, %x, 1, 1, 1, 0)
// CHECK: %x.addr.0 = %x.addr.0; coupled: power0({0,+,1}<%for.cond>, %x, %y, 0, 1, 1, 1)
CASE(coupled, u64 sum = x + y; x = y; y = sum)
// CHECK-LABEL: scalar evolution of shift:
// CHECK: %x.addr.0 = %x.addr.0; shift: (%x >>u {0,+,1}<%for.cond>)
CASE(shift, x >>= 1)
// CHECK-LABEL: scalar evolution of periodic:
// CHECK: %y.addr.0 = %y.addr.0; periodic: ((({0,+,1}<%for.cond> %u 2) == 0) ? %y : %x)
// CHECK: %x.addr.0 = %x.addr.0; periodic: ((({0,+,1}<%for.cond> %u 2) == 0) ? %x : %y)
CASE(periodic, u64 held = x; x = y; y = held)
// CHECK-LABEL: scalar evolution of modular:
// CHECK: %x.addr.0 = %x.addr.0; modular: (({0,+,1}<%for.cond> == 0) ? %x : ((((%x + 1) %u 10) + ({-1,+,1}<%for.cond> %u 10)) %u 10))
CASE(modular, x = (x + 1) % 10)
// CHECK-LABEL: scalar evolution of lagging:
// CHECK: %x.addr.0 = %x.addr.0; lagging: (({0,+,1}<%for.cond> == 0) ? %x : {(-%y),+,%y}<%for.cond>)
CASE(lagging, x = i * y)
// CHECK-LABEL: scalar evolution of saturating:
// CHECK: %x.addr.0 = %x.addr.0; saturating: (%x + umin({0,+,1}<%for.cond>, (umax(%x, %y) - %x)))
// CHECK: always: (%x.addr.0 >=u %x)
CASE(saturating, x = x < y ? x + 1 : x)
// CHECK-LABEL: scalar evolution of piecewise:
// CHECK: %x.addr.0 = %x.addr.0; piecewise: (%x + 3 * umin(%y, {0,+,1}<%for.cond>))
CASE(piecewise, if (i < y) x += 3)
// CHECK-LABEL: scalar evolution of conditional:
// CHECK: %x.addr.0 = %x.addr.0; steps by 0..=2
CASE(conditional, if (sink & 1) x += 2)
// CHECK-LABEL: scalar evolution of squared:
// CHECK: %x.addr.0 = %x.addr.0
CASE(squared, x *= x)

// CHECK-LABEL: scalar evolution of compact:
// CHECK: %kept.0 = %kept.0; steps by 0..=1
// CHECK: always: (%kept.0 == 0)
// CHECK: always: ({0,+,1}<%for.cond> >=u %kept.0)
void compact(u64 n) {
    for (u64 read = 0, kept = 0; read < n; read++)
        if (sink < kept) kept++;
}

// CHECK-LABEL: scalar evolution of bisect:
// CHECK: always: (%high.0 >=u %low.0)
// CHECK: always: (%n >=u %high.0)
void bisect(u64 n) {
    for (u64 low = 0, high = n; low < high;) {
        u64 middle = low + (high - low) / 2;
        if (sink) low = middle + 1;
        else high = middle;
    }
}
