// Like widen_samples: an indexed loop that pushes bytes.

#[inline(never)]
pub fn push_levels(levels: &mut Vec<u8>, pixels: &[u32]) {
    for i in 0..pixels.len() {
        levels.push((pixels[i] >> 24) as u8);
    }
}

fn main() {
    harness::drive(|c| {
        let levels = c.keep(vec![7; if c.seed == 1 { c.n } else { c.below(c.n + 1) }]);
        let (pixels, kept) = (c.array(|_| c.bits() as u32), c.seed as usize - 1);
        move || {
            levels.truncate(kept);
            push_levels(levels, pixels);
        }
    });
}
