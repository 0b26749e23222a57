// Add a multiple of one strided view to another, where it is not missing.
// A relative of blend_views.
#[inline(never)]
pub fn scale_column(to: &mut [f64], to_step: usize, from: &[f64], from_step: usize, n: usize, factor: f64) {
    for i in 0..n {
        let x = from[i * from_step];
        if !x.is_nan() {
            to[i * to_step] += factor * x;
        }
    }
}

fn main() {
    harness::drive(|c| {
        let (to_step, from_step, n) = if c.seed == 2 { (c.below(3), c.below(3), c.n / 2) } else { (1, 1, c.n) };
        let to = c.array_of(if c.seed == 3 { c.n / 2 } else { c.n }, |_| 0.0);
        let from = c.array(|_| if c.chance(90) { f64::from(c.float()) } else { f64::NAN });
        move || scale_column(to, to_step, from, from_step, n, 0.25)
    });
}
