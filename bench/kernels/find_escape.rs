// Position of the first byte that a JSON string must escape.
// Hard: the exit depends on the data, and the slice length says nothing to LLVM about readable memory.

#[inline(never)]
pub fn find_escape(text: &[u8]) -> Option<usize> {
    text.iter().position(|&b| b == b'"' || b == b'\\' || b < 0x20)
}

fn main() {
    harness::drive(|c| {
        let (stop, escape) = (c.stop_at(), b"\"\\\n\x1f"[c.below(4)]);
        let text = c.array(|i| if i == stop { escape } else { b"etaoin shrdlu\xC3"[c.below(14)] });
        move || find_escape(text)
    });
}
