// Like hex_encode: a 32-entry table.

const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

#[inline(never)]
pub fn base32_digits(text: &mut [u8], values: &[u8]) {
    for (digit, &value) in text.iter_mut().zip(values) {
        *digit = ALPHABET[usize::from(value & 31)];
    }
}

fn main() {
    harness::drive(|c| {
        let (text, values) = (c.array(|_| 7), c.array(|_| c.bits() as u8));
        move || base32_digits(text, values)
    });
}
