// Convert float audio to 16-bit samples.
// Hard: `as` saturates and maps NaN to zero, and that conversion is expanded one lane at a time.

#[inline(never)]
pub fn to_pcm16(out: &mut [i16], samples: &[f32]) {
    for (pcm, &s) in out.iter_mut().zip(samples) {
        *pcm = (s * 32768.0) as i16;
    }
}

fn main() {
    harness::drive(|c| {
        let (out, samples) = (c.array(|_| 7), c.array(|_| 1.05 * c.awkward_float()));
        move || to_pcm16(out, samples)
    });
}
