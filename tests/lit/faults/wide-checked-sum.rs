// The solver gives up at the ends of `i128`, and does not overflow.
// RUN: env LATHE_OPTIONS=verify %rustc --edition=2024 -Copt-level=3 -Coverflow-checks=on %s -o %t
// RUN: %t | FileCheck %s
// CHECK: 4950 1267650600228229401496703205376 -170141183460469231731687303715884105718
use std::hint::black_box;

#[inline(never)]
fn triangle(k: i128) -> i128 {
    let mut s: i128 = 0;
    for i in 0..k {
        s += i;
    }
    s
}

#[inline(never)]
fn doubled(times: u128) -> u128 {
    (0..times).fold(1, |power, _| power * 2)
}

#[inline(never)]
fn climb(mut level: i128, steps: u32) -> i128 {
    for _ in 0..steps {
        level = (level - i128::MIN + 1) + i128::MIN;
    }
    level
}

fn main() {
    println!("{} {} {}", triangle(black_box(100)), doubled(black_box(100)), climb(black_box(i128::MIN), black_box(10)));
}
