// Like bucket_of: 16-bit division, which panics on zero.

#[inline(never)]
pub fn to_levels(levels: &mut [u16], samples: &[u16], step: u16) {
    for (level, sample) in levels.iter_mut().zip(samples) {
        *level = sample / step;
    }
}

fn main() {
    harness::drive(|c| {
        let (levels, samples) = (c.array(|_| 7), c.array(|i| if i % 7 == 0 { u16::MAX } else { c.bits() as u16 }));
        let step = [100, c.bits() as u16, c.n as u16 % 8][c.seed as usize - 1];
        move || to_levels(levels, samples, step)
    });
}
