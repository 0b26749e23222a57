// Like prefix_bytes: a running XOR in place, for rows of 8 or 20.

#[inline(never)]
pub fn running_parity(words: &mut [u16]) {
    let mut parity = 0;
    for word in words {
        parity ^= *word;
        *word = parity;
    }
}

fn main() {
    harness::drive(|c| {
        let words = c.array(|_| c.bits() as u16);
        move || running_parity(words)
    });
}
