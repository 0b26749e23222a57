// Like match_length: `zip` and `take_while` over UTF-16 units.

#[inline(never)]
pub fn common_prefix(left: &[u16], right: &[u16]) -> usize {
    left.iter().zip(right).take_while(|(a, b)| a == b).count()
}

fn main() {
    harness::drive(|c| {
        let (stop, left) = (c.stop_at(), c.array_of(c.n + c.n % 3, |_| c.bits() as u16));
        let right = c.array(|i| left[i] ^ (u16::from(i == stop) << c.below(16)));
        move || common_prefix(left, right)
    });
}
