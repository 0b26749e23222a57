#[inline(never)]
fn find_quote(text: &[u8]) -> Option<usize> {
    text.iter().position(|&byte| byte == b'"' || byte == b'\\')
}

fn main() {
    let mut text = vec![b'a'; 1000];
    text[701] = b'"';
    println!("found at {}", find_quote(std::hint::black_box(&text)).unwrap());
}
