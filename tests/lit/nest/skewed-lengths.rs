// A wavefront skews the nest's addresses. The test before it still has to measure the rows that the original reads.
// RUN: env LATHE_OPTIONS='force;verify;no-dispatch' %rustc -Copt-level=3 -Ctarget-cpu=x86-64-v3 -Ccodegen-units=1 \
// RUN:   -Cremark=lathe-nest -Awarnings %s -o %t 2>&1 | grep wavefront
// RUN: %t | FileCheck %s
// CHECK: short rows that panic: [4, 5, 6, 7, 8, 9, 10, 11, 12]

use std::{hint::black_box, panic};

type Rows = [Vec<f32>];

#[inline(never)]
#[no_mangle]
pub fn sweep(n: usize, m: usize, p: usize, a: &mut Rows, b: &Rows, c: &Rows, roots: &mut [f32], edge: &[f32]) {
    for i in 0..m {
        for j in (1..n).rev() {
            a[i][n - 1 - j] = edge[j];
            let mut sum = c[i + 1][n - 1 - j];
            for k in j..p {
                sum += a[j + i][k] * 0.5;
            }
            a[i][j] = sum;
        }
        let mut total = i as f32;
        for j in 0..p {
            for k in (0..m).rev() {
                total += c[i][k + 1] + (b[j + i][k + i] + c[k][j]);
            }
        }
        roots[i] = total.sqrt();
    }
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let panics = |&short: &usize| {
        let rows = |count, length| vec![vec![1.0; length]; count];
        let (a, mut b, c) = (rows(50, 35), rows(13, 9), rows(6, 35));
        b[short].pop();
        let [n, m, p] = black_box([35, 5, 9]);
        // Rows that are never freed lie in order, as the overlap test wants them.
        let [a, b, c] = [a, b, c].map(Vec::leak);
        panic::catch_unwind(panic::AssertUnwindSafe(|| sweep(n, m, p, a, b, c, &mut [0.0; 5], &[2.0; 35]))).is_err()
    };
    println!("short rows that panic: {:?}", (0..13).filter(panics).collect::<Vec<_>>());
}
