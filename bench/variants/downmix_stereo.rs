// Like swap_red_blue: `chunks(2)` zipped with an output.

#[inline(never)]
pub fn downmix_stereo(mono: &mut [f32], stereo: &[f32]) {
    for (out, frame) in mono.iter_mut().zip(stereo.chunks(2)) {
        *out = 0.5 * (frame[0] + frame[1]);
    }
}

fn main() {
    harness::drive(|c| {
        let missing = usize::from(c.seed == 3 && c.n > 0);
        let (mono, stereo) = (c.array(|_| 7.0), c.array_of(2 * c.n - missing, |_| c.float()));
        move || downmix_stereo(mono, stereo)
    });
}
