// Like add_third_back: words that depend on the sixth before.

#[inline(never)]
pub fn xor_sixth_back(words: &mut [u16]) {
    for i in 6..words.len() {
        words[i] ^= words[i - 6] >> 1;
    }
}

fn main() {
    harness::drive(|c| {
        let words = c.array(|_| c.bits() as u16);
        move || xor_sixth_back(words)
    });
}
