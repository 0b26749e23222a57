// Like skip_plain_text: a C string scanned through a raw pointer.

/// # Safety
/// `text` must point to a string that ends in a zero byte.
#[inline(never)]
pub unsafe fn field_length(text: *const u8) -> usize {
    let mut length = 0;
    // SAFETY: the loop stops at the terminator at the latest.
    while !matches!(unsafe { *text.add(length) }, 0 | b',' | b'\n' | b'\r') {
        length += 1;
    }
    length
}

fn main() {
    harness::drive(|c| {
        let text = c.array_of(c.n + 1, |_| b"abc 123\x8C"[c.below(8)]);
        text[c.stop_at()] = b",\n\r"[c.below(3)];
        text[c.n] = 0;
        // SAFETY: the last byte is zero.
        move || unsafe { field_length(text.as_ptr()) }
    });
}
