// The counts that print<lathe-scev> gives for each kind of exit test. The program then checks them as it runs.
// RUN: %plain_clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm %s -o - \
// RUN:   | %plain_opt -passes='sroa,simplifycfg' -o %t.bc
// RUN: %opt -passes='print<lathe-scev>' -disable-output %t.bc 2>&1 | FileCheck %s --match-full-lines
// RUN: %opt -passes='lathe-simplify<check-scev>' %t.bc | lli

#include <stdint.h>

volatile uint32_t sink;

// CHECK-LABEL: scalar evolution of up:
// CHECK: back edges: %n
// CHECK: constant maximum: 4294967295
void up(uint32_t n) {
    for (uint32_t i = 0; i < n; i++) sink = i;
}

// CHECK-LABEL: scalar evolution of down_signed:
// CHECK: back edges: (smax(%n, %floor) - %floor)
// CHECK: constant maximum: 4294967295
void down_signed(int n, int floor) {
    for (int i = n; i > floor; i--) sink = i;
}

// CHECK-LABEL: scalar evolution of stride_that_may_wrap:
// CHECK: back edges: unknown
// CHECK: predicated: ((%n == 0) ? 0 : (((%n - 1) /u 7) + 1)) if !uadd.overflows(%n, (-((%n - 1) %u 7) + 6))
void stride_that_may_wrap(uint32_t n) {
    for (uint32_t i = 0; i < n; i += 7) sink = i;
}

// CHECK-LABEL: scalar evolution of stride_behind_a_guard:
// CHECK: back edges: ((%n + 2) /u 3)
// CHECK: constant maximum: 334
void stride_behind_a_guard(uint32_t n) {
    if (n > 1000) return;
    for (uint32_t i = 0; i < n; i += 3) sink = i;
}

// CHECK-LABEL: scalar evolution of stride_that_must_not_wrap:
// CHECK: back edges: ((%n <s 1) ? 0 : (((%n - 1) /u 3) + 1))
// CHECK: constant maximum: 715827883
void stride_that_must_not_wrap(int n) {
    for (int i = 0; i < n; i += 3) sink = i;
}

// CHECK-LABEL: scalar evolution of inclusive:
// CHECK: back edges: unknown
// CHECK: predicated: (zext.i64(%n) + 1) if (%n <u -1)
void inclusive(uint32_t n) {
    for (uint32_t i = 0; i <= n; i++) sink = i;
}

// CHECK-LABEL: scalar evolution of both_sides_move:
// CHECK: back edges: ((zext.i32(%n) + 1) /u 2)
// CHECK: constant maximum: 32768
void both_sides_move(uint16_t n) {
    for (int low = 0, high = n; low < high; low++, high--) sink = low;
}

// CHECK-LABEL: scalar evolution of odd_congruence:
// CHECK: back edges: (%n + 1)
// CHECK: constant maximum: 4294967295
void odd_congruence(uint32_t n) {
    for (uint32_t i = 0; i != n * 7 + 7; i += 7) sink = i;
}

// CHECK-LABEL: scalar evolution of wrapping_congruence:
// CHECK: back edges: 85
// CHECK: constant maximum: 85
// CHECK: trip multiple: 86
void wrapping_congruence(void) {
    for (uint8_t i = 4; i != 2; i += 6) sink = i;
}

// CHECK-LABEL: scalar evolution of even_congruence:
// CHECK: back edges: unknown
// CHECK: predicated: (%n /u 4) if ((%n %u 4) == 0)
void even_congruence(uint32_t n) {
    for (uint32_t i = 0; i != n; i += 4) sink = i;
}

// CHECK-LABEL: scalar evolution of parabola:
// CHECK: back edges: 1414
// CHECK: constant maximum: 1414
// CHECK: trip multiple: 1415
void parabola(void) {
    for (uint32_t i = 0, sum = 0; sum < 1000000; sum += ++i) sink = i;
}

// CHECK-LABEL: scalar evolution of square:
// CHECK: back edges: (sqrt(zext.i32(%n)) + 1)
// CHECK: constant maximum: 256
void square(uint16_t n) {
    for (uint32_t i = 0; i * i <= n; i++) sink = i;
}

// CHECK-LABEL: scalar evolution of halving:
// CHECK: back edges: (-ctlz(%n) + 32)
// CHECK: constant maximum: 32
void halving(uint32_t n) {
    for (; n != 0; n >>= 1) sink = n;
}

// CHECK-LABEL: scalar evolution of set_bits:
// CHECK: back edges: ctpop(%n)
// CHECK: constant maximum: 32
void set_bits(uint32_t n) {
    for (; n != 0; n &= n - 1) sink = n;
}

// CHECK-LABEL: scalar evolution of digits:
// CHECK: back edges: unknown
// CHECK: symbolic maximum: 11
// CHECK: constant maximum: 11
void digits(uint32_t n) {
    for (; n != 0; n /= 10) sink = n;
}

// CHECK-LABEL: scalar evolution of varying_step:
// CHECK: back edges: unknown
// CHECK: symbolic maximum: (zext.i33(%n) + 1)
// CHECK: constant maximum: 65536
void varying_step(uint16_t n) {
    for (uint32_t i = 0; i < n; i += 1 + (sink & 3)) sink = i;
}

// CHECK-LABEL: scalar evolution of either:
// CHECK: back edges: umin(%m, %n)
// CHECK: constant maximum: 4294967295
void either(uint32_t n, uint32_t m) {
    for (uint32_t i = 0; (i < n) & (i < m); i++) sink = i;
}

// CHECK-LABEL: scalar evolution of search:
// CHECK: back edges: unknown
// CHECK: symbolic maximum: %n
// CHECK: constant maximum: 4294967295
void search(uint32_t n) {
    for (uint32_t i = 0; i < n; i++)
        if (sink == 5) break;
}

// CHECK-LABEL: scalar evolution of cases:
// CHECK: back edges: umin((-%n + 50), (-%n + 90))
// CHECK: constant maximum: 4294967295
void cases(uint32_t n) {
    for (uint32_t i = n;; i++) switch (i) {
        case 50:
        case 90: return;
        case 7: sink = 0;
        default: sink = i;
        }
}

// CHECK-LABEL: scalar evolution of each_guards_the_other:
// CHECK: back edges: ((%i - %low - 1) /u 2)
// CHECK: constant maximum: 2147483647
void each_guards_the_other(uint32_t low, uint32_t i) {
    if (low < i) do sink = --i; while ((i != 0) && (--i > low));
}

// CHECK-LABEL: scalar evolution of one_guard_too_few:
// CHECK: back edges: unknown
// CHECK: predicated: umin(((%i - 2) /u 2), ((%low <u (%i - 2)) ? (((%i - %low - 3) /u 2) + 1) : 0)) if (((%i %u 2) == 0) && (%low >=u (-((%i + %low + 1) %u 2) + 1)))
void one_guard_too_few(uint32_t low, uint32_t i) {
    if (low < i) do sink = --i; while ((i != 1) && (--i > low));
}

static const uint8_t primes[] = {2, 3, 5, 7, 11, 0};
// CHECK-LABEL: scalar evolution of table:
// CHECK: back edges: 5
// CHECK: constant maximum: 5
// CHECK: trip multiple: 6
void table(void) {
    for (int i = 0; primes[i]; i++) sink = i;
}

// CHECK-LABEL: scalar evolution of collatz:
// CHECK: back edges: 111
// CHECK: constant maximum: 111
// CHECK: trip multiple: 112
void collatz(void) {
    for (uint32_t x = 27; x != 1; x = x & 1 ? 3 * x + 1 : x / 2) sink = x;
}

// CHECK-LABEL: scalar evolution of collatz_too_long:
// CHECK: back edges: unknown
void collatz_too_long(void) {
    for (uint32_t x = 871; x != 1; x = x & 1 ? 3 * x + 1 : x / 2) sink = x;
}

// CHECK-LABEL: scalar evolution of assumed:
// CHECK: back edges: (%n - 1)
// CHECK: constant maximum: 63
// CHECK: trip multiple: 8
void assumed(uint32_t n) {
    __builtin_assume(n % 8 == 0);
    __builtin_assume(n <= 64);
    uint32_t i = 0;
    if (n != 0) do sink = i; while (++i < n);
}

int main(void) {
    for (uint32_t n = 0; n < 40; n++) {
        up(n), down_signed(n, 7 - (int)n / 3), inclusive(n), both_sides_move(n);
        stride_that_may_wrap(n), stride_behind_a_guard(n), stride_that_must_not_wrap(n - 3);
        odd_congruence(n), even_congruence(4 * n), square(n * n + n % 3 - 1);
        halving(n << n % 32), set_bits(n * 0x9e3779b9), digits(-n), varying_step(n);
        either(n, 20), search(n), cases(2 * n), assumed(n % 9 * 8);
        each_guards_the_other(n % 3, n), one_guard_too_few(1 + n % 3, n);
    }
    wrapping_congruence(), parabola(), table(), collatz(), collatz_too_long();
}
