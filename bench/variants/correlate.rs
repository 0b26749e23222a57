// Like fir_filter: a dot product for each window.

#[inline(never)]
pub fn correlate(out: &mut [f32], signal: &[f32], pattern: &[f32]) {
    for (score, window) in out.iter_mut().zip(signal.windows(pattern.len())) {
        *score = window.iter().zip(pattern).map(|(s, p)| s * p).sum();
    }
}

fn main() {
    harness::drive(|c| {
        let pattern = c.array_of(if c.seed == 1 { 16 } else { c.below(12) }, |_| c.float());
        let (out, signal) = (c.array(|_| 7.0), c.array_of((c.n + pattern.len()).saturating_sub(1), |_| c.float()));
        move || correlate(out, signal, pattern)
    });
}
