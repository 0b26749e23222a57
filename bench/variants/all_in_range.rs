// Like find_escape: `all` over 32-bit indices.

#[inline(never)]
pub fn all_in_range(indices: &[u32], length: u32) -> bool {
    indices.iter().all(|&index| index < length)
}

fn main() {
    harness::drive(|c| {
        let stop = c.stop_at();
        let indices = c.array(|i| if i == stop { [1000, u32::MAX, 999][c.n % 3] } else { c.below(1000) as u32 });
        move || all_in_range(indices, 1000)
    });
}
