// Bounds checks are made before the nest. If one would fail, the original runs, and panics after the same stores.
// RUN: %compare
#![no_main]

#[macro_use]
#[path = "../vectorize/Inputs/loop.rs"]
mod harness;
use harness::{bits_of, note};
use std::hint::black_box;

// REMARK-DAG: {{^}}flat_product: restructured nest {{.*}}rows of
r#loop!(flat_product, f32, |a, b, c, n, k| {
    let side = black_box(n.isqrt());
    let b = &b[..(side * side).saturating_sub(k % 2)];
    for i in 0..side {
        for j in 0..side {
            for l in 0..side {
                c[i * side + j] += a[i * side + l] * b[l * side + j];
            }
        }
    }
    0
});

// REMARK-DAG: {{^}}multiply_rows: restructured nest {{.*}}row pointers
#[inline(never)]
#[unsafe(no_mangle)]
fn multiply_rows(c: &mut [Vec<f64>], a: &[Vec<f64>], b: &[Vec<f64>]) {
    for i in 0..a.len() {
        for j in 0..c[i].len() {
            let mut sum = 0.0;
            for l in 0..b.len() {
                sum += a[i][l] * b[l][j];
            }
            c[i][j] = sum;
        }
    }
}

r#loop!(short_rows, f64, |a, b, c, n, k| {
    let side = n.isqrt();
    let mut all = [a, b, c].map(|cells| Vec::from_iter(cells.chunks_exact(side).take(side).map(Vec::from)));
    if let Some(rows) = all.get_mut(k % 5) {
        rows[k % side].pop();
    }
    let [a, b, c] = &mut all;
    harness::note_panics(|| (multiply_rows(c, a, b), 0).1);
    c.iter().flatten().for_each(|&cell| note(bits_of(cell)));
    0
});

// REMARK-DAG: {{^}}chunks_and_zip: restructured nest {{.*}}transposed
r#loop!(chunks_and_zip, f32, |a, b, c, n, k| {
    let width = k % 23 + 1;
    for (result, row) in c.iter_mut().zip(a.chunks_exact(width)) {
        *result = row.iter().zip(&b[..]).map(|(x, y)| x * y).sum();
    }
    0
});

// REMARK-DAG: {{^}}indirect: nest not restructured
r#loop!(indirect, u32, |a, b, c, n, k| {
    let side = black_box(n.isqrt());
    for i in 0..side {
        for j in 0..side {
            c[a[i * side + j] as usize % 128] ^= b[j];
        }
    }
    0
});

// The check is on a value that the new order keeps in a register.
r#loop!(checked_steps_down_columns, u8, |a, _b, _c, n, k| {
    let rows = black_box((n / 16).saturating_sub(1).min(k));
    for i in 0..black_box(16) {
        for j in 0..rows {
            a[(j + 1) * 16 + i] = a[j * 16 + i].strict_add(1);
        }
    }
    0
});
