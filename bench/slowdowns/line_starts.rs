// Like rare_hits: the places of one byte in 300, pushed to a vector that grows.

#[inline(never)]
pub fn line_starts(text: &[u8]) -> Vec<u32> {
    let mut starts = Vec::new();
    for (i, &byte) in text.iter().enumerate() {
        if byte == b'\n' {
            starts.push(i as u32);
        }
    }
    starts
}

fn main() {
    harness::drive(|c| {
        let text = c.array(|_| if c.below(300) == 0 { b'\n' } else { b'a' });
        move || line_starts(text)
    });
}
