// Sum 32-bit numbers in 64 bits.

#[inline(never)]
pub fn sum_wide(values: &[i32]) -> i64 {
    values.iter().map(|&value| i64::from(value)).sum()
}

fn main() {
    harness::drive(|c| {
        let values = c.array(|_| if c.seed == 3 { i32::MIN } else { c.bits() as i32 });
        move || sum_wide(values)
    });
}
