// The counts that print<lathe-scev> gives for each kind of exit test. The program then checks them as it runs.
// RUN: %plain_clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm %s -o - \
// RUN:   | %plain_opt -passes='sroa,simplifycfg' -o %t.bc
// RUN: %opt -passes='print<lathe-scev>' -disable-output %t.bc 2>&1 | FileCheck %s --match-full-lines
// RUN: %opt -passes='lathe-simplify<check-scev>' %t.bc | lli

#include <stdint.h>

volatile uint32_t sink;

void up(uint32_t n) {
    for (uint32_t i = 0; i < n; i++) sink = i;
}

void down_signed(int n, int floor) {
    for (int i = n; i > floor; i--) sink = i;
}

void stride_that_may_wrap(uint32_t n) {
    for (uint32_t i = 0; i < n; i += 7) sink = i;
}

void stride_behind_a_guard(uint32_t n) {
    if (n > 1000) return;
    for (uint32_t i = 0; i < n; i += 3) sink = i;
}

void stride_that_must_not_wrap(int n) {
    for (int i = 0; i < n; i += 3) sink = i;
}

void inclusive(uint32_t n) {
    for (uint32_t i = 0; i <= n; i++) sink = i;
}

void both_sides_move(uint16_t n) {
    for (int low = 0, high = n; low < high; low++, high--) sink = low;
}

void odd_congruence(uint32_t n) {
    for (uint32_t i = 0; i != n * 7 + 7; i += 7) sink = i;
}

void wrapping_congruence(void) {
    for (uint8_t i = 4; i != 2; i += 6) sink = i;
}

void even_congruence(uint32_t n) {
    for (uint32_t i = 0; i != n; i += 4) sink = i;
}

void parabola(void) {
    for (uint32_t i = 0, sum = 0; sum < 1000000; sum += ++i) sink = i;
}

void square(uint16_t n) {
    for (uint32_t i = 0; i * i <= n; i++) sink = i;
}

void halving(uint32_t n) {
    for (; n != 0; n >>= 1) sink = n;
}

void set_bits(uint32_t n) {
    for (; n != 0; n &= n - 1) sink = n;
}

void digits(uint32_t n) {
    for (; n != 0; n /= 10) sink = n;
}

void varying_step(uint16_t n) {
    for (uint32_t i = 0; i < n; i += 1 + (sink & 3)) sink = i;
}

void either(uint32_t n, uint32_t m) {
    for (uint32_t i = 0; (i < n) & (i < m); i++) sink = i;
}

void search(uint32_t n) {
    for (uint32_t i = 0; i < n; i++)
        if (sink == 5) break;
}

void cases(uint32_t n) {
    for (uint32_t i = n;; i++) switch (i) {
        case 50:
        case 90: return;
        case 7: sink = 0;
        default: sink = i;
        }
}

void each_guards_the_other(uint32_t low, uint32_t i) {
    if (low < i) do sink = --i; while ((i != 0) && (--i > low));
}

void one_guard_too_few(uint32_t low, uint32_t i) {
    if (low < i) do sink = --i; while ((i != 1) && (--i > low));
}

static const uint8_t primes[] = {2, 3, 5, 7, 11, 0};
void table(void) {
    for (int i = 0; primes[i]; i++) sink = i;
}

void collatz(void) {
    for (uint32_t x = 27; x != 1; x = x & 1 ? 3 * x + 1 : x / 2) sink = x;
}

void collatz_too_long(void) {
    for (uint32_t x = 871; x != 1; x = x & 1 ? 3 * x + 1 : x / 2) sink = x;
}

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
