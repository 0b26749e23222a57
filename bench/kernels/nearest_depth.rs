// Index of the smallest depth; the first one wins a tie.
// Hard: the fold carries a key, an index and a reference together.

#[inline(never)]
pub fn nearest_depth(depths: &[u16]) -> Option<usize> {
    depths.iter().enumerate().min_by_key(|&(_, &depth)| depth).map(|(i, _)| i)
}

fn main() {
    harness::drive(|c| {
        let depths = c.array(|i| match c.seed {
            1 if c.chance(0) => (c.n - i) as u16,
            1 => 5000 + c.below(60_000) as u16,
            2 => 32_766 + c.below(5) as u16,
            _ => u16::MAX,
        });
        move || nearest_depth(depths)
    });
}
