// Like word_lengths: fields that end just after a scalar start of 32 steps.

#[inline(never)]
pub fn split_fields(text: &[u8]) -> usize {
    text.split(|&byte| byte == b',').map(|field| field.len() * field.len()).sum()
}

fn main() {
    harness::drive(|c| {
        let text = c.array(|i| if i % (33 + c.seed as usize) == 0 { b',' } else { b'a' });
        move || split_fields(text)
    });
}
