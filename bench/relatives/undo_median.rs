// Undo the median predictor of lossless image codecs on pixels of four 16-bit samples.
// A relative of undo_paeth.
#[inline(never)]
pub fn undo_median(row: &mut [u16], above: &[u16]) {
    for i in 4..row.len() {
        let [left, up, corner] = [row[i - 4], above[i], above[i - 4]].map(i32::from);
        let guess = (left + up - corner).clamp(left.min(up), left.max(up));
        row[i] = row[i].wrapping_add(guess as u16);
    }
}

fn main() {
    harness::drive(|c| {
        let row = c.array(|_| (c.below(9) as u16).wrapping_sub(4));
        let above = c.array_of(if c.seed == 3 { c.n / 2 } else { c.n }, |_| {
            if c.seed == 2 { c.bits() as u16 } else { 900 + c.below(50) as u16 }
        });
        move || undo_median(row, above)
    });
}
