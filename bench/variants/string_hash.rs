// Like block_checksum: a polynomial hash.

#[inline(never)]
pub fn string_hash(text: &[u8]) -> u32 {
    text.iter().fold(7, |hash: u32, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

fn main() {
    harness::drive(|c| {
        let text = c.array(|_| if c.seed == 3 { 255 } else { c.bits() as u8 });
        move || string_hash(text)
    });
}
