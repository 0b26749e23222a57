// Undo a filter that combines each byte with the one three before.
// A relative of undo_left_filter.
#[inline(never)]
pub fn undo_xor_filter(row: &mut [u8]) {
    for i in 3..row.len() {
        row[i] ^= row[i - 3];
    }
}

fn main() {
    harness::drive(|c| {
        let row = c.array_of(if c.seed == 3 { 3 * c.n } else { c.n }, |_| c.bits() as u8);
        move || undo_xor_filter(row)
    });
}
