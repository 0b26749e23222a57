// `scan` into `collect`.
#[inline(never)]
pub fn scan_collect(lengths: &[u32]) -> Vec<u32> {
    let add = |end: &mut u32, &length: &u32| {
        *end += length;
        Some(*end)
    };
    lengths.iter().scan(0, add).collect()
}

fn main() {
    harness::drive(|c| {
        let lengths = c.array(|_| c.below(100) as u32);
        move || scan_collect(lengths)
    });
}
