// Encode numbers in base 128. Nearly all need one byte.
// A relative of read_varints.
#[inline(never)]
pub fn write_varints(out: &mut [u8], values: &[u64]) -> usize {
    let mut at = 0;
    for &value in values {
        let mut rest = value;
        while rest >= 128 {
            out[at] = rest as u8 | 128;
            (at, rest) = (at + 1, rest >> 7);
        }
        out[at] = rest as u8;
        at += 1;
    }
    at
}

fn main() {
    harness::drive(|c| {
        let values =
            c.array(|_| if c.below([300, 3, 20][c.seed as usize - 1]) == 0 { c.bits() >> 40 } else { c.bits() >> 57 });
        let out = c.array_of(if c.seed == 3 { c.n } else { 4 * c.n }, |_| 0);
        move || write_varints(out, values)
    });
}
