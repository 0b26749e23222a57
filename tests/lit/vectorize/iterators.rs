// Bitmaps, likely values and iterators with a state, as Rust spells them.
// RUN: %compare
#![no_main]

#[macro_use]
#[path = "Inputs/loop.rs"]
mod harness;

// The bitmap may be too short.
// REMARK-DAG: {{^}}zero_where_clear: vectorized loop {{.*}}bitmap
r#loop!(zero_where_clear, u8, |a, b, c, n, k| {
    let bits = &c[..k];
    for (i, (out, &value)) in b.iter_mut().zip(&*a).enumerate() {
        *out = if bits[(i + 3) / 8] & 1 << ((i + 3) % 8) != 0 { value } else { 0 };
    }
    0
});

// REMARK-DAG: {{^}}mark_large: vectorized loop {{.*}}bitmap
r#loop!(mark_large, u64, |a, b, c, n, k| {
    let words = &mut b[..k.min(k % 16)];
    for (i, &value) in a.iter().enumerate() {
        if value > 40 {
            words[i / 64] |= 1 << (i % 64);
        }
    }
    0
});

// REMARK-DAG: {{^}}unpack_fields: vectorized loop {{.*}}fractional stride
r#loop!(unpack_fields, u8, |a, b, c, n, k| {
    let width = k % 10;
    for (i, out) in b.iter_mut().enumerate() {
        let (byte, shift) = (i * width / 8, i * width % 8);
        *out = (u32::from_le_bytes(a[byte..byte + 4].try_into().unwrap()) >> shift) as u8;
    }
    0
});

// REMARK-DAG: {{^}}chain_under_zip: vectorized loop {{.*}}hidden induction
r#loop!(chain_under_zip, f32, |a, b, c, n, k| {
    for (out, &sample) in b.iter_mut().zip(a[k..].iter().chain(&c[..k - k % 3])) {
        *out = sample * 0.5;
    }
    0
});

// REMARK-DAG: {{^}}sum_over_a_chain: vectorized loop {{.*}}hidden induction
r#loop!(sum_over_a_chain, u32, |a, b, c, n, k| {
    let mut sum = 0_u32;
    for &value in a[k..].iter().chain(&c[..k]) {
        sum = sum.wrapping_add(value);
    }
    sum.into()
});

// REMARK-DAG: {{^}}find_window: vectorized loop {{.*}}rare case
r#loop!(find_window, u8, |a, b, c, n, k| {
    let needle = &a[n - 1 - k % 6 % n..];
    a.windows(needle.len()).position(|window| window == needle).map_or(-1, |place| place as i64)
});

// REMARK-DAG: {{^}}split_channels: vectorized loop {{.*}}likely value
r#loop!(split_channels, i16, |a, b, c, n, k| {
    let channels = std::hint::black_box(1 + k % 5);
    let frames = n.div_ceil(channels);
    for frame in 0..frames {
        for channel in 0..channels {
            b[channel * frames + frame] = a[frame * channels + channel];
        }
    }
    0
});

// REMARK-DAG: {{^}}find_start_code: vectorized loop (vf=32
r#loop!(find_start_code, u8, |a, b, c, n, k| {
    a.windows(3).position(|window| window == [0, 0, 1]).map_or(-1, |place| place as i64)
});

// REMARK-DAG: {{^}}formats_its_index: vectorized loop {{.*}}early exit
r#loop!(formats_its_index, u32, |a, b, c, n, k| {
    for (i, (out, &value)) in b.iter_mut().zip(&*a).enumerate() {
        assert!(value as usize != k, "value {i} is {value}");
        *out = value + 1;
    }
    0
});

// The slot is read in the loop too, so its store has to stay.
r#loop!(shows_its_index, u32, |a, b, c, n, k| {
    for (i, &value) in a.iter().enumerate() {
        if value % 16 == 0 {
            harness::note(*std::hint::black_box(&i) as i64);
        }
        assert!(value as usize != k, "value {i} is {value}");
    }
    0
});

#[inline(never)]
#[unsafe(no_mangle)]
fn extend_with_small(out: &mut Vec<u8>, values: &[u32]) {
    out.extend(values.iter().filter_map(|&value| u8::try_from(5 * (value % 99)).ok()));
}

// REMARK-DAG: {{^}}extend_with_small: vectorized loop {{.*}}packing
r#loop!(filter_map_into_extend, u32, |a, b, c, n, k| {
    let mut kept = Vec::with_capacity(k);
    extend_with_small(&mut kept, a);
    b.iter_mut().zip(&kept).for_each(|(out, &byte)| *out = byte.into());
    (kept.len() + 1000 * kept.capacity()) as i64
});
