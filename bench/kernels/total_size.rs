// Sum of sizes, or None if it overflows.
// Hard: the overflow exit depends on the running sum.

#[inline(never)]
pub fn total_size(sizes: &[u32]) -> Option<u32> {
    sizes.iter().try_fold(0u32, |total, &size| total.checked_add(size))
}

fn main() {
    harness::drive(|c| {
        let bound = [65_536, 2 * (1 << 32) / (c.n + 1), 1 << 32][c.seed as usize - 1];
        let sizes = c.array(|_| c.below(bound) as u32);
        move || total_size(sizes)
    });
}
