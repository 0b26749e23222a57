// A panic in a version has its message and its place, drops what it should, and finds earlier stores done.
// RUN: %plain_rustc --edition=2024 %s -o %t.plain && %t.plain > %t.expected
// RUN: %rustc --edition=2024 -O -g %s -o %t && %on_each_cpu %t
// RUN: llvm-nm %t | FileCheck %s
// CHECK: add_up{{.*}}.lathe.{{[0-9]+}}.avx2

use std::{hint::black_box, panic};

struct Noisy;

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped");
    }
}

#[inline(never)]
fn add_up(out: &mut [u32], a: &[u32], n: usize) {
    let _noisy = Noisy;
    for i in 0..n {
        out[i] = a[i].checked_add(i as u32).unwrap();
    }
}

fn main() {
    panic::set_hook(Box::new(|info| println!("{info}")));
    for (length, large) in [(300, 400), (211, 400), (300, 150)] {
        let a: Vec<_> = (0..length).map(|i| if i == large { u32::MAX } else { i }).collect();
        let mut out = vec![0; 300];
        let result = panic::catch_unwind(panic::AssertUnwindSafe(|| add_up(&mut out, black_box(&a), black_box(300))));
        println!("{} {}", result.is_ok(), out.iter().sum::<u32>());
    }
}
