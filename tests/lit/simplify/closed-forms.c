// Each form is solved, each near miss keeps its loop, and all give what unoptimized code gives.
// RUN: %plain_clang -O0 %s -o %t.expected && %t.expected > %t.expected.txt
// RUN: env LATHE_OPTIONS=verify %clang -O3 -Rpass=lathe-simplify -fno-caret-diagnostics %s -o %t 2> %t.remarks
// RUN: FileCheck %s --input-file %t.remarks --implicit-check-not 'closed form' --implicit-check-not deleted
// RUN: %t | diff %t.expected.txt -
// RUN: env 'LATHE_OPTIONS=force;verify' %clang -O2 %s -o %t.forced && %t.forced | diff %t.expected.txt -
// RUN: env LATHE_OPTIONS=check-scev %clang -O2 %s -o %t.checked && %t.checked | diff %t.expected.txt -

// Of the solved loops only the rounds of a power or a root are left, and two short runs.
// RUN: %clang -O3 -fno-unroll-loops -DSOLVED_ONLY -S -emit-llvm %s -o - \
// RUN:   | %plain_opt -passes='print<loops>' -disable-output 2>&1 | FileCheck %s --check-prefix LOOPS --implicit-check-not 'Loop at'
// LOOPS: function 'coupled_pair'
// LOOPS-COUNT-2: Loop at
// LOOPS: function 'geometric_power'
// LOOPS-NEXT: Loop at
// LOOPS: function 'quadratic_root'
// LOOPS-COUNT-2: Loop at

#include <stdint.h>
#include <stdio.h>

typedef uint64_t u64;
#define CASE(name) __attribute__((noinline)) u64 name(u64 a, u64 b, u64 n)

CASE(bitcount_groups) {
    u64 rest = a ^ n, size = b;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    do size++, rest >>= 7;
    while (rest != 0);
    return size;
}

CASE(coupled_pair) {
    // CHECK: :[[@LINE+1]]:{{.*}} replaced all but short runs of a loop by its closed form
    for (u64 i = 0; i < n; i++) {
        u64 next = a + b;
        a = b, b = next;
    }
    return a;
}

CASE(geometric_power) {
    // CHECK: :[[@LINE+1]]:{{.*}} closed form
    for (u64 i = 0; i < n; i++) a *= b;
    return a;
}

CASE(inclusive_up) {
    u64 cur = a >> 1, last = cur + (n >> 1);
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (int spent = 0; !spent && cur <= last;) {
        b += cur;
        if (cur < last) cur++;
        else spent = 1;
    }
    return b;
}

CASE(lagging_previous) {
    u64 sum = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 i = 0; i < n; i++) sum += a, a = i * b;
    return sum;
}

CASE(modular_clock) {
    u64 seconds = a % 60;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 i = 0; i < n; i++)
        if (++seconds == 60) seconds = 0, b++;
    return b * 64 + seconds;
}

CASE(periodic_rotate) {
    u64 c = a ^ b;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 i = 0; i < n; i++) {
        u64 held = a;
        a = b, b = c, c = held;
    }
    return a + 2 * b;
}

CASE(quadratic_root) {
    u64 limit = a & 0xffffffffu, root = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced all but short runs of a loop by its closed form
    while (root * root <= limit) root++;
    return root * n + b;
}

CASE(residue_multiples) {
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 i = 0; i < n; i++)
        if (i % 5 == 0) a += i + b;
    return a;
}

CASE(saturating_drain) {
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 i = 0; i < n; i++) a = a >= 3 ? a - 3 : 0;
    return a + b;
}

CASE(shift_fill) {
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 i = 0; i < n; i++) a = a * 2 + 1;
    return a ^ b;
}

CASE(threshold_count) {
    u64 paid = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (u64 day = 0; day < n; day++)
        if (day < a) paid += b;
    return paid;
}

CASE(next_power_of_two) {
    u64 size = 1;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    while (size < a >> 2) size *= 2;
    return size;
}

CASE(two_ways_out) {
    u64 i = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} replaced a loop by its closed form
    for (; i < n; i++, b >>= 1)
        if (i == a) return b + 1;
    return b * 3;
}

#ifndef SOLVED_ONLY

// A negative value never shifts down to 0.
CASE(signed_groups) {
    int64_t rest = a;
    u64 size = 0;
    do size++, rest >>= 7;
    while (rest != 0 && size < n);
    return size;
}

CASE(coupled_by_product) {
    for (u64 i = 0; i < n; i++) {
        u64 next = a * b + 1;
        a = b, b = next;
    }
    return a;
}

CASE(repeated_squaring) {
    for (u64 i = 0; i < n; i++) a *= a + b;
    return a;
}

// The counter may stop while the loop goes on.
CASE(inclusive_stalled) {
    u64 cur = a;
    for (u64 i = 0; i < n; i++) {
        b += cur * cur;
        if (cur < n) cur += 1 + (cur & 1);
    }
    return b;
}

CASE(lagging_feedback) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += a, a = i * sum;
    return sum;
}

// An odd start steps over 60.
CASE(clock_that_may_skip) {
    for (u64 i = 0; i < n; i++)
        if ((a += 2) == 60) a = 0, b++;
    return b * 64 + a;
}

CASE(rotate_and_mix) {
    u64 c = a ^ b;
    for (u64 i = 0; i < n; i++) {
        u64 held = a ^ (b >> 1);
        a = b, b = c, c = held;
    }
    return a + 2 * b;
}

// The square may wrap before it passes the limit.
CASE(root_that_may_wrap) {
    uint32_t limit = a, root = b;
    while (root * root <= limit && root != (uint32_t)(b + n)) root++;
    return root;
}

// The residues jump when the sum wraps.
CASE(residue_that_may_wrap) {
    for (u64 i = 0; i < n; i++)
        if ((i + a) % 5 == 0) b += i;
    return b;
}

// Below 3 the level wraps, and so misses the floor.
CASE(drain_that_may_wrap) {
    for (u64 i = 0; i < n; i++) a = a >= 2 ? a - 3 : 0;
    return a + b;
}

CASE(shift_with_feedback) {
    for (u64 i = 0; i < n; i++) a = a * 2 + (a >> 62 & 1);
    return a ^ b;
}

// After a wrap the day is below the threshold again.
CASE(threshold_that_may_wrap) {
    u64 paid = 0;
    for (u64 day = 0; day < n; day++)
        if (day + b < a) paid += 7;
    return paid;
}

int main(void) {
    static u64 (*const cases[])(u64, u64, u64) = {
        bitcount_groups,  coupled_pair,        geometric_power,       inclusive_up,        lagging_previous,
        modular_clock,    periodic_rotate,     quadratic_root,        residue_multiples,   saturating_drain,
        shift_fill,       threshold_count,     next_power_of_two,     two_ways_out,        signed_groups,
        coupled_by_product, repeated_squaring, inclusive_stalled,     lagging_feedback,    clock_that_may_skip,
        rotate_and_mix,   root_that_may_wrap,  residue_that_may_wrap, drain_that_may_wrap, shift_with_feedback,
        threshold_that_may_wrap,
    };
    static const u64 values[] = {0, 1, 2, 3, 4, 58, 59, 60, 255, 256, 1000, 0xfffe0001, 0xffffffff, 1ull << 63, -7, -2, -1};
    static const u64 counts[] = {0, 1, 2, 3, 4, 5, 6, 7, 21, 35, 36, 37, 60, 61, 63, 64, 65, 66, 121, 700};
    enum { VALUES = sizeof values / sizeof *values, COUNTS = sizeof counts / sizeof *counts };
    for (unsigned which = 0; which < sizeof cases / sizeof *cases; which++) {
        u64 hash = 0;
        for (unsigned k = 0; k < VALUES * VALUES * COUNTS; k++) {
            hash ^= cases[which](values[k % VALUES], values[k / VALUES % VALUES], counts[k / VALUES / VALUES]);
            hash = hash * 0x9e3779b97f4a7c15 ^ hash >> 29;
        }
        printf("%u %llx\n", which, (unsigned long long)hash);
    }
}

#endif
