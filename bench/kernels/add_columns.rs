// Add two columns, panicking on overflow.
// Hard: an exit between stores; rows before the overflow must be written and later rows must not.

#[inline(never)]
pub fn add_columns(out: &mut [i32], left: &[i32], right: &[i32]) {
    for ((sum, &a), &b) in out.iter_mut().zip(left).zip(right) {
        *sum = a.checked_add(b).expect("column sum overflows");
    }
}

fn main() {
    harness::drive(|c| {
        let shift = if c.seed == 1 { 12 } else { 1 };
        let (left, right) = (c.array(|_| c.bits() as i32 >> shift), c.array(|_| c.bits() as i32 >> shift));
        if c.seed == 3 && c.n > 0 {
            let at = c.below(c.n);
            (left[at], right[at]) = if c.n % 2 == 0 { (i32::MAX, 1) } else { (-1, i32::MIN) };
        }
        let out = c.array(|_| 7);
        move || add_columns(out, left, right)
    });
}
