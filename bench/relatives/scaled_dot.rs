// The dot product of two vectors of bytes, in blocks of 32 that each have a scale.
// A relative of nibble_dot.
#[inline(never)]
pub fn scaled_dot(a: &[i8], b: &[i8], scales: &[f32]) -> f32 {
    let mut total = 0.0;
    for ((a, b), scale) in a.chunks_exact(32).zip(b.chunks_exact(32)).zip(scales) {
        let dot: i32 = a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        total += dot as f32 * scale;
    }
    total
}

fn main() {
    harness::drive(|c| {
        let length = if c.seed == 1 { c.n } else { 9 * c.n };
        let [a, b] = [(); 2].map(|()| c.array_of(length, |_| if c.seed == 3 { -128 } else { c.bits() as i8 }));
        let scales = c.array_of(length / 32, |_| c.float());
        move || scaled_dot(a, b, scales).to_bits()
    });
}
