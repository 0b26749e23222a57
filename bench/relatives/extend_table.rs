// Fill the upper part of a table from the entries that links name.
// A relative of apply_curve.
#[inline(never)]
pub fn extend_table(table: &mut [u32], links: &[u32], weights: &[u32], first: usize) {
    for i in 0..links.len() {
        let parent = table[links[i] as usize];
        table[first + i] = (parent ^ parent >> 7).wrapping_mul(weights[i]).min(1 << 30) / 10;
    }
}

fn main() {
    harness::drive(|c| {
        let table = c.array_of(c.n + 64, |_| c.bits() as u32);
        let links = c.array(|i| c.below([64, 64 + i, 66 + c.n][c.seed as usize - 1]) as u32);
        let weights = c.array(|_| c.below(9) as u32);
        move || extend_table(table, links, weights, 64)
    });
}
