// A search with `windows`.
#[inline(never)]
pub fn windows_position(text: &[u8], word: &[u8]) -> Option<usize> {
    text.windows(word.len()).position(|window| window == word)
}

fn main() {
    harness::drive(|c| {
        let letters = if c.seed == 1 { 26 } else { 2 };
        let [text, word] = [c.n, 6].map(|length| c.array_of(length, |_| b'a' + c.below(letters) as u8));
        move || windows_position(text, word)
    });
}
