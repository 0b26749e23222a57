// Like count_lines: `filter` and `count` over UTF-8.

#[inline(never)]
pub fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

fn main() {
    harness::drive(|c| {
        let utf8 = c.array(|_| if c.seed == 3 { b'a' } else { c.bits() as u8 });
        move || count_chars(utf8)
    });
}
