// Positions of the few values above a limit.
// Risk (n = 4096): one value in 1000 passes, so making the filter's two loops one loses the tight inner loop.

#[inline(never)]
pub fn rare_hits(values: &[u32], limit: u32) -> Vec<usize> {
    values.iter().enumerate().filter(|(_, value)| **value > limit).map(|(i, _)| i).collect()
}

fn main() {
    harness::drive(|c| {
        let bound = [1002, 2000, 1100][c.seed as usize - 1];
        let values = c.array(|_| c.below(bound) as u32);
        move || rare_hits(values, 1000)
    });
}
