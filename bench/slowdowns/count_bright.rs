// Like block_sad: a count of bytes, for rows of 8 or 20.

#[inline(never)]
pub fn count_bright(row: &[u8]) -> u32 {
    row.iter().map(|&level| u32::from(level > 127)).sum()
}

fn main() {
    harness::drive(|c| {
        let row = c.array(|_| c.bits() as u8);
        move || count_bright(row)
    });
}
