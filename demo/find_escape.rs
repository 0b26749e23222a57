//! A search that LLVM leaves scalar. Prints its answer and its least time in nanoseconds; scripts/demo runs it.

use std::hint::black_box;
use std::time::Instant;

#[inline(never)]
fn find_escape(text: &[u8]) -> Option<usize> {
    text.iter().position(|&byte| byte == b'"' || byte == b'\\' || byte < 0x20)
}

fn main() {
    let text = "Plain words need no escape. ".repeat(570) + "A \"quote\" does.";
    let search = || black_box(find_escape(black_box(text.as_bytes())));
    let times = (0..2000).map(|_| {
        let start = Instant::now();
        search();
        start.elapsed().as_nanos()
    });
    println!("{} {}", search().expect("the text has a quote"), times.min().expect("the search ran"));
}
