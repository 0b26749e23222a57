// Spell out a genome that has two bits for each base.
// A relative of unpack_bits.
#[inline(never)]
pub fn unpack_bases(letters: &mut [u8], packed: &[u8]) {
    for (i, letter) in letters.iter_mut().enumerate() {
        *letter = b"ACGT"[usize::from(packed[i / 4] >> (2 * (i % 4)) & 3)];
    }
}

fn main() {
    harness::drive(|c| {
        let packed = c.array_of(if c.seed == 3 { c.n / 5 } else { c.n.div_ceil(4) }, |_| c.bits() as u8);
        let letters = c.array(|_| 0);
        move || unpack_bases(letters, packed)
    });
}
