// The greatest byte of a slice.

#[inline(never)]
pub fn largest_byte(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |largest, &byte| largest.max(byte))
}

fn main() {
    harness::drive(|c| {
        let bytes = c.array(|_| c.bits() as u8 >> c.below(8));
        move || largest_byte(bytes)
    });
}
