#[inline(never)]
pub fn find_quote(text: &[u8]) -> Option<usize> {
    text.iter().position(|&byte| byte == b'"' || byte < 0x20)
}

fn main() {
    let text = "plain ".repeat(50) + "\"";
    println!("quote {:?}", find_quote(std::hint::black_box(text.as_bytes())));
}
