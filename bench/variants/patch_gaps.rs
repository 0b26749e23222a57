// Like add_grids: a bounds check under a branch.

#[inline(never)]
pub fn patch_gaps(out: &mut [i32], readings: &[i32], backup: &[i32]) {
    for (i, slot) in out.iter_mut().enumerate() {
        *slot = if readings[i] < 0 { backup[i] } else { readings[i] };
    }
}

fn main() {
    harness::drive(|c| {
        let (out, readings) = (c.array(|_| 7), c.array(|_| if c.chance(30) { -1 } else { c.below(1000) as i32 }));
        let backup = c.array_of(if c.seed == 3 { c.below(c.n + 1) } else { c.n }, |_| c.bits() as i32);
        move || patch_gaps(out, readings, backup)
    });
}
