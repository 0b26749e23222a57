// The offsets at which the lines of a text start.
// A relative of keep_recent.
#[inline(never)]
pub fn line_starts(text: &[u8]) -> Vec<u32> {
    text.iter().enumerate().filter_map(|(i, &byte)| (byte == b'\n').then_some(i as u32 + 1)).collect()
}

fn main() {
    harness::drive(|c| {
        let text = c.array(|_| if c.chance([5, 90, 0][c.seed as usize - 1]) { b'\n' } else { b'a' });
        move || line_starts(text)
    });
}
