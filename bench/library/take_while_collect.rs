// `take_while` into `collect`.
#[inline(never)]
pub fn take_while_collect(text: &[u8]) -> Vec<u8> {
    text.iter().copied().take_while(|&byte| byte != b';').collect()
}

fn main() {
    harness::drive(|c| {
        let stop = c.stop_at();
        let text = c.array(|i| if i == stop { b';' } else { b'a' });
        move || take_while_collect(text)
    });
}
