// The powers of a root of unity, for a number-theoretic transform.
// A relative of fill_minstd.
#[inline(never)]
pub fn root_powers(powers: &mut [u64], root: u64) {
    const PRIME: u64 = 998_244_353;
    let mut power = 1;
    for slot in powers {
        *slot = power;
        power = power * root % PRIME;
    }
}

fn main() {
    harness::drive(|c| {
        let (powers, root) = (c.array(|_| 0), [15_311_432, c.bits() >> 33, 0][c.seed as usize - 1]);
        move || root_powers(powers, root)
    });
}
