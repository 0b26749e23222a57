// The sum of the values whose bit is set in a bitmap of 64-bit words.
// A relative of fill_nulls.
#[inline(never)]
pub fn sum_valid(values: &[i32], valid: &[u64]) -> i64 {
    let mut sum = 0;
    for (i, &value) in values.iter().enumerate() {
        if valid[i / 64] & (1 << (i % 64)) != 0 {
            sum += i64::from(value);
        }
    }
    sum
}

fn main() {
    harness::drive(|c| {
        let values = c.array(|_| c.bits() as i32);
        let valid = c.array_of(if c.seed == 3 { c.n / 100 } else { c.n.div_ceil(64) }, |_| c.bits() | c.bits());
        move || sum_valid(values, valid)
    });
}
