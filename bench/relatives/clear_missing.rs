// Clear the bit of each value that is not a number.
// A relative of mark_below.
#[inline(never)]
pub fn clear_missing(valid: &mut [u32], values: &[f64]) {
    for (i, value) in values.iter().enumerate() {
        valid[i >> 5] &= !(u32::from(value.is_nan()) << (i & 31));
    }
}

fn main() {
    harness::drive(|c| {
        let values = c.array(|_| if c.chance(20) { f64::NAN } else { c.float().into() });
        let valid = c.array_of(if c.seed == 3 { c.n / 50 } else { c.n.div_ceil(32) }, |_| c.bits() as u32);
        move || clear_missing(valid, values)
    });
}
