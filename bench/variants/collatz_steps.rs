// Like escape_time: an integer loop with a different length for each element.

#[inline(never)]
pub fn collatz_steps(steps: &mut [u32], starts: &[u32], limit: u32) {
    for (out, &start) in steps.iter_mut().zip(starts) {
        let (mut value, mut taken) = (start, 0);
        while value > 1 && taken < limit {
            value = if value % 2 == 0 { value / 2 } else { value.wrapping_mul(3).wrapping_add(1) };
            taken += 1;
        }
        *out = taken;
    }
}

fn main() {
    harness::drive(|c| {
        let (steps, starts) =
            (c.array(|_| 7), c.array(|i| if c.seed == 1 { 1000 + i as u32 } else { c.bits() as u32 >> c.below(32) }));
        let limit = if c.seed == 3 { c.below(4) as u32 } else { 100 };
        move || collatz_steps(steps, starts, limit)
    });
}
