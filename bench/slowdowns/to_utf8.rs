// Like escape_markup: Latin-1 text of which a third takes two bytes.

#[inline(never)]
pub fn to_utf8(out: &mut Vec<u8>, text: &[u8]) {
    out.clear();
    for &byte in text {
        if byte < 128 {
            out.push(byte);
        } else {
            out.extend([0xc0 | byte >> 6, 0x80 | byte & 63]);
        }
    }
}

fn main() {
    harness::drive(|c| {
        let text = c.array(|_| if c.chance(33) { 0xe9 } else { b'e' });
        let out = c.keep(Vec::new());
        move || to_utf8(out, text)
    });
}
