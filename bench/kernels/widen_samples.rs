// Append widened samples to a vector.
// Hard: each `push` checks the capacity, may call the allocator and stores the length.

#[inline(never)]
pub fn widen_samples(out: &mut Vec<u32>, samples: &[u16]) {
    for &s in samples {
        out.push(u32::from(s) << 8);
    }
}

fn main() {
    harness::drive(|c| {
        let out = c.keep(Vec::with_capacity(if c.seed == 1 { c.n } else { c.below(c.n + 1) }));
        let samples = c.array(|_| c.bits() as u16);
        move || {
            out.clear();
            widen_samples(out, samples);
            out.capacity()
        }
    });
}
