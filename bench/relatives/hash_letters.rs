// A hash of a name that ignores case and all but letters.
// A relative of hash_words.
#[inline(never)]
pub fn hash_letters(name: &[u8]) -> u16 {
    let letters = name.iter().filter(|byte| byte.is_ascii_alphabetic());
    letters.fold(0_u16, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.to_ascii_lowercase().into()))
}

fn main() {
    harness::drive(|c| {
        let name = c.array(|_| if c.chance(80) { b'A' + c.below(58) as u8 } else { c.bits() as u8 });
        move || hash_letters(name)
    });
}
