// Like raise_span: a `for` over a 32-bit `..=` that sums.

#[inline(never)]
pub fn sum_span(counts: &[u16], first: u32, last: u32) -> u32 {
    let mut total = 0u32;
    for bin in first..=last {
        total = total.wrapping_add(counts[bin as usize].into());
    }
    total
}

fn main() {
    harness::drive(|c| {
        let counts = c.array_of(c.n + 1, |_| c.bits() as u16);
        let last = [c.n as u32, c.below(c.n + 1) as u32, u32::MAX][c.seed as usize - 1];
        move || sum_span(counts, 1, last)
    });
}
