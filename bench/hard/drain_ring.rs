// Copy the two halves of a ring buffer into one slice, with a gain.
// Hard: `chain` under `zip` tests in every iteration which half it is in.

#[inline(never)]
pub fn drain_ring(out: &mut [f32], front: &[f32], back: &[f32], gain: f32) {
    for (slot, &sample) in out.iter_mut().zip(front.iter().chain(back)) {
        *slot = sample * gain;
    }
}

fn main() {
    harness::drive(|c| {
        let cut = [c.n / 3, c.below(c.n + 1), c.n % 2 * c.n][c.seed as usize - 1];
        let out = c.array_of(if c.seed == 2 { c.below(2 * c.n + 1) } else { c.n }, |_| 0.0);
        let (front, back) = (c.array_of(cut, |_| c.float()), c.array_of(c.n - cut, |_| c.float()));
        move || drain_ring(out, front, back, 0.7)
    });
}
