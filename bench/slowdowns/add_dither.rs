// Like xor_key: a ring of 3 to 37 offsets.

#[inline(never)]
pub fn add_dither(samples: &mut [u16], pattern: &[u16]) {
    let mut j = 0;
    for sample in samples {
        *sample = sample.wrapping_add(pattern[j]);
        j = if j + 1 == pattern.len() { 0 } else { j + 1 };
    }
}

fn main() {
    harness::drive(|c| {
        let samples = c.array(|_| c.bits() as u16);
        let pattern = c.array_of([9, 3, 37][c.seed as usize - 1], |_| c.bits() as u16);
        move || add_dither(samples, pattern)
    });
}
