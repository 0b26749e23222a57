// Where a header's name first occurs, in either case.
// A relative of find_phrase.
#[inline(never)]
pub fn find_header(text: &[u8], name: &[u8]) -> Option<usize> {
    let last = text.len().checked_sub(name.len())?;
    (0..=last).find(|&i| name.iter().enumerate().all(|(k, &letter)| text[i + k].to_ascii_lowercase() == letter))
}

fn main() {
    harness::drive(|c| {
        let (letters, length) = if c.seed == 1 { (26, 7) } else { (c.seed as usize, c.below(7)) };
        let text = c.array(|_| [b'a', b'A'][c.below(2)] + c.below(letters) as u8);
        let name = c.array_of(length, |_| b'a' + c.below(letters) as u8);
        move || find_header(text, name)
    });
}
