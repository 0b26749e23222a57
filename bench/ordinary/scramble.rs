// One round of an integer hash over each word.

#[inline(never)]
pub fn scramble(words: &mut [u32]) {
    for word in words {
        *word = (*word ^ (*word >> 15)).wrapping_mul(0x2C1B_3C6D).rotate_left(7);
    }
}

fn main() {
    harness::drive(|c| {
        let words = c.array(|_| c.bits() as u32);
        move || scramble(words)
    });
}
