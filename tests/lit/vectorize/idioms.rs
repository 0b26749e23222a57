// What rustc makes of slices, ranges and vectors. A panic must keep its message, and the stores before it.
// RUN: %compare
#![no_main]

#[macro_use]
#[path = "Inputs/loop.rs"]
mod harness;
use harness::{bits_of, note};
use std::hint::black_box;

// REMARK-DAG: {{^}}bounds_checks: vectorized loop {{.*}}early exit
r#loop!(bounds_checks, u32, |a, b, c, n, k| {
    let (a, c) = (&a[..n - k / 4], &mut c[..k.max(n / 2)]);
    for i in 0..n {
        b[i] = a[i] ^ 5;
        c[i] = a[i] >> 1;
    }
    0
});

// A lane that skips the branch may be out of bounds.
// REMARK-DAG: {{^}}bounds_check_under_a_branch: vectorized loop {{.*}}conditional check
r#loop!(bounds_check_under_a_branch, u32, |a, b, c, n, k| {
    let b = &mut b[..k];
    for (i, &x) in a.iter().enumerate() {
        if x > 90 {
            b[i] = x;
        }
    }
    0
});

// REMARK-DAG: {{^}}bounds_check_of_a_loaded_index: vectorized loop {{.*}}early exit
r#loop!(bounds_check_of_a_loaded_index, u32, |a, b, c, n, k| {
    for (out, &index) in c.iter_mut().zip(&*a) {
        *out = b[index as usize];
    }
    0
});

// The index of the second check is loaded only if the first one passes.
// REMARK-DAG: {{^}}two_loaded_indices: loop not vectorized: finding the exit would read memory
r#loop!(two_loaded_indices, u32, |a, b, c, n, k| {
    a.iter().fold(0, |sum: u32, &index| sum.wrapping_add(c[b[index as usize] as usize])).into()
});

// REMARK-DAG: {{^}}checked_sum: vectorized loop {{.*}}checked sum
r#loop!(checked_sum, u32, |a, b, c, n, k| {
    a.iter().fold(!(k as u32 * 60), |sum, &x| sum.checked_add(x).expect("too large")).into()
});

// REMARK-DAG: {{^}}checked_difference: vectorized loop {{.*}}early exit
r#loop!(checked_difference, i16, |a, b, c, n, k| {
    for (x, &y) in a.iter_mut().zip(&*b) {
        *x = x.strict_sub(y);
    }
    0
});

// REMARK-DAG: {{^}}division_by_zero: vectorized loop {{.*}}division
r#loop!(division_by_zero, i32, |a, b, c, n, k| {
    for (x, &y) in a.iter_mut().zip(&*b) {
        *x /= y;
    }
    0
});

// REMARK-DAG: {{^}}inclusive_range: vectorized loop
r#loop!(inclusive_range, u32, |a, b, c, n, k| {
    for i in k / 3..=k {
        a[i] = a[i].wrapping_add(b[i]);
    }
    0
});

// The counter must not step past its end, which is the largest byte.
// REMARK-DAG: {{^}}inclusive_range_to_the_maximum: vectorized loop
r#loop!(inclusive_range_to_the_maximum, u8, |a, b, c, n, k| {
    for i in k as u8..=black_box(u8::MAX) {
        a[usize::from(i)] ^= i;
    }
    0
});

// The last chunk may be short, and then the index panics.
// REMARK-DAG: {{^}}chunks: vectorized loop
r#loop!(chunks, u8, |a, b, c, n, k| {
    for pixel in a.chunks_mut(4) {
        pixel[1] ^= 1;
        pixel.swap(0, 2);
    }
    0
});

// REMARK-DAG: {{^}}chunk_lengths: vectorized loop
r#loop!(chunk_lengths, u16, |a, b, c, n, k| {
    for (out, chunk) in b.iter_mut().zip(a.chunks(3)) {
        *out = chunk[0].wrapping_add(chunk.len() as u16);
    }
    0
});

// The vector grows several times on the way.
// REMARK-DAG: {{^}}push: vectorized loop {{.*}}rare case
r#loop!(push, u32, |a, b, c, n, k| {
    let mut pushed = Vec::with_capacity(k / 2);
    let out = black_box(&mut pushed);
    for &x in &*a {
        out.push(x ^ 3);
    }
    b.copy_from_slice(&pushed);
    pushed.capacity() as i64
});

// The length and the capacity are read only where the test passes.
r#loop!(push_some, u32, |a, b, c, n, k| {
    let mut pushed = Vec::with_capacity(k / 2);
    let out = black_box(&mut pushed);
    for &x in &*a {
        if x > 30 {
            out.push(x);
        }
    }
    b[..pushed.len()].copy_from_slice(&pushed);
    (pushed.capacity() << 16 | pushed.len()) as i64
});

// REMARK-DAG: {{^}}push_and_report: loop not vectorized: it calls note
r#loop!(push_and_report, u32, |a, b, c, n, k| {
    let mut pushed = Vec::with_capacity(k / 2);
    for &x in &*a {
        pushed.push(x);
        note(pushed.capacity() as i64);
    }
    black_box(pushed).len() as i64
});

// REMARK-DAG: {{^}}position: vectorized loop {{.*}}early exit
r#loop!(position, u8, |a, b, c, n, k| { a.iter().position(|&x| x == 0 || x == 77).map_or(-1, |i| i as i64) });

// REMARK-DAG: {{^}}common_prefix: vectorized loop {{.*}}early exit
r#loop!(common_prefix, u8, |a, b, c, n, k| {
    b[..k].copy_from_slice(&a[..k]);
    a.iter().zip(&*b).take_while(|(x, y)| x == y).count() as i64
});

// Of equal keys, the first is the least and the last is the greatest.
// REMARK-DAG: {{^}}least_by_key: vectorized loop {{.*}}selection
r#loop!(least_by_key, i32, |a, b, c, n, k| { a.iter().enumerate().min_by_key(|pair| *pair.1).unwrap().0 as i64 });

// REMARK-DAG: {{^}}greatest_by_key: vectorized loop {{.*}}selection
r#loop!(greatest_by_key, u16, |a, b, c, n, k| { a.iter().enumerate().max_by_key(|pair| *pair.1).unwrap().0 as i64 });

// REMARK-DAG: {{^}}nan_panics: vectorized loop {{.*}}selection
r#loop!(nan_panics, f32, |a, b, c, n, k| {
    bits_of(a.iter().copied().max_by(|x, y| x.partial_cmp(y).unwrap()).unwrap().into())
});

// REMARK-DAG: {{^}}saturating_cast: vectorized loop {{.*}}saturating cast
r#loop!(saturating_cast, f32, |a, b, c, n, k| {
    for (out, &x) in b.iter_mut().zip(&*a) {
        *out = f32::from((x * 500.0) as i16);
    }
    0
});

// REMARK-DAG: {{^}}filter_into: vectorized loop {{.*}}packing
r#loop!(filter_into, u32, |a, b, c, n, k| {
    let mut kept = 0;
    for &x in a.iter().filter(|&&x| x % 4 != 0) {
        b[..k][kept] = x + 1;
        kept += 1;
    }
    kept as i64
});

// REMARK-DAG: {{collect_positions|from_iter.*|extend.*}}: vectorized loop {{.*}}value in memory, packing
r#loop!(collect_positions, u16, |a, b, c, n, k| {
    let found: Vec<_> = a.iter().enumerate().filter(|(_, x)| **x % 3 == 0).map(|(place, _)| place).collect();
    found.iter().for_each(|&place| note(place as i64));
    found.capacity() as i64
});

// What follows the filter has no vector form, so the inner loop stays a search.
// REMARK-DAG: {{^}}filter_and_call: vectorized loop {{.*}}early exit
r#loop!(filter_and_call, u8, |a, b, c, n, k| {
    for &x in a.iter().filter(|&&x| x > 250) {
        note(x.into());
    }
    0
});

// REMARK-DAG: {{^}}rows_with_checks: vectorized loop {{.*}}hidden induction
r#loop!(rows_with_checks, u8, |a, b, c, n, k| {
    let (width, row) = (k + 1, &c[..n.min(k + 1)]);
    let (mut x, mut y) = (0, 0);
    while y < n / width {
        b[y * width + x] = row[x] ^ a[y * width + x];
        let is_last = x + 1 >= width;
        (x, y) = (if is_last { 0 } else { x + 1 }, y + usize::from(is_last));
    }
    y as i64
});
