// Recurrences whose steps compose, as Rust spells them.
// RUN: %compare
#![no_main]

#[macro_use]
#[path = "Inputs/loop.rs"]
mod harness;

// REMARK-DAG: {{^}}filtered_hash: vectorized loop {{.*}}checksum
r#loop!(filtered_hash, u8, |a, b, c, n, k| {
    let letters = a.iter().filter(|byte| byte.is_ascii_alphabetic());
    letters.fold(5381_u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into())).into()
});

// REMARK-DAG: {{^}}prefix_hashes: vectorized loop {{.*}}scan
r#loop!(prefix_hashes, u32, |a, b, c, n, k| {
    let mut hash = 0_u64;
    for i in 0..n {
        hash = (hash * 257 + u64::from(a[i] as u8)) % 1_000_000_009;
        b[i] = hash as u32;
    }
    0
});

// REMARK-DAG: {{^}}crc_by_table: vectorized loop {{.*}}checksum
r#loop!(crc_by_table, u8, |a, b, c, n, k| {
    static TABLE: [u32; 256] = {
        let (mut table, mut i) = ([0; 256], 0);
        while i < 8 * 256 {
            let crc = if i % 8 == 0 { (i as u32 / 8) << 24 } else { table[i / 8] };
            table[i / 8] = if crc >> 31 == 1 { crc << 1 ^ 0x04c1_1db7 } else { crc << 1 };
            i += 1;
        }
        table
    };
    a.iter().fold(k as u32, |crc, &byte| crc << 8 ^ TABLE[usize::from((crc >> 24) as u8 ^ byte)]).into()
});

// REMARK-DAG: {{^}}checked_checksum: vectorized loop {{.*}}checksum
r#loop!(checked_checksum, u8, |a, b, c, n, k| {
    let (mut low, mut high) = (1_u32, k as u32);
    for &byte in &*a {
        low = low.strict_add(byte.into()) % 65521;
        high = high.strict_add(low) % 65521;
    }
    (high << 16 | low).into()
});

// REMARK-DAG: {{^}}distances_to_a_wall: vectorized loop {{.*}}scan
r#loop!(distances_to_a_wall, u16, |a, b, c, n, k| {
    for i in 1..n {
        b[i] = a[i].min(b[i - 1].saturating_add(1));
    }
    0
});

// REMARK-DAG: {{^}}saturated_level: vectorized loop {{.*}}scan
r#loop!(saturated_level, i16, |a, b, c, n, k| {
    let mut level = 32000_i16;
    for (out, &change) in b.iter_mut().zip(&*a) {
        level = level.saturating_add(change);
        *out = level;
    }
    level.into()
});

// REMARK-DAG: {{^}}text_outside_tags: vectorized loop {{.*}}state machine
r#loop!(text_outside_tags, u8, |a, b, c, n, k| {
    let (mut is_inside, mut count) = (false, 0);
    for &byte in &*a {
        match byte {
            1 | b'<' => is_inside = true,
            2 | b'>' => is_inside = false,
            _ if !is_inside => count += 1,
            _ => {}
        }
    }
    count
});

// REMARK-DAG: {{^}}fields_of_a_record: vectorized loop {{.*}}state machine
r#loop!(fields_of_a_record, u8, |a, b, c, n, k| {
    #[derive(Clone, Copy)]
    enum State {
        Plain,
        Quoted,
        Escaped,
    }
    let (mut state, mut fields) = (State::Plain, 0);
    for &byte in &*a {
        state = match (state, byte) {
            (State::Plain, 1) => State::Quoted,
            (State::Plain, 2) => {
                fields += 1;
                State::Plain
            }
            (State::Quoted, 1) => State::Plain,
            (State::Quoted, 3) => State::Escaped,
            (State::Escaped, _) => State::Quoted,
            (state, _) => state,
        };
    }
    fields
});

// REMARK-DAG: {{^}}stereo_deltas: vectorized loop {{.*}}scan
r#loop!(stereo_deltas, i16, |a, b, c, n, k| {
    for i in 2..n {
        a[i] = a[i].wrapping_add(a[i - 2]);
    }
    0
});
