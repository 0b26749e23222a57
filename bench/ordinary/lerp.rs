// Interpolate between two indexed slices.

#[inline(never)]
pub fn lerp(out: &mut [f64], from: &[f64], to: &[f64], t: f64) {
    for i in 0..out.len() {
        out[i] = from[i] + t * (to[i] - from[i]);
    }
}

fn main() {
    harness::drive(|c| {
        let (out, from) = (c.array(|_| 7.0), c.array(|_| c.float().into()));
        let to = c.array_of(if c.seed == 3 { c.n / 2 } else { c.n }, |_| c.float().into());
        move || lerp(out, from, to, 0.3)
    });
}
