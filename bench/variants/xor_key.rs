// Like ring_read: an index that repeats by remainder.

#[inline(never)]
pub fn xor_key(message: &mut [u8], key: &[u8]) {
    for (i, byte) in message.iter_mut().enumerate() {
        *byte ^= key[i % key.len()];
    }
}

fn main() {
    harness::drive(|c| {
        let key = c.array_of([256, 1 + c.below(70), c.below(3)][c.seed as usize - 1], |_| c.bits() as u8);
        let message = c.array(|_| c.bits() as u8);
        move || xor_key(message, key)
    });
}
