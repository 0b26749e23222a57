// Like total_size: a saturating sum of 16-bit counts.

#[inline(never)]
pub fn saturating_total(counts: &[u16]) -> u16 {
    let mut total = 0u16;
    for &count in counts {
        total = total.saturating_add(count);
    }
    total
}

fn main() {
    harness::drive(|c| {
        let bound = [16, 1 + (1 << 17) / (c.n + 1), 1 << 16][c.seed as usize - 1];
        let counts = c.array(|_| c.below(bound) as u16);
        move || saturating_total(counts)
    });
}
