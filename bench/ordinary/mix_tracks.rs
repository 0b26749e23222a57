// Add one audio track to another, saturating.

#[inline(never)]
pub fn mix_tracks(mix: &mut [i16], track: &[i16]) {
    for (out, &sample) in mix.iter_mut().zip(track) {
        *out = out.saturating_add(sample);
    }
}

fn main() {
    harness::drive(|c| {
        let (mix, track) = (c.array(|_| c.bits() as i16), c.array(|_| c.bits() as i16));
        move || mix_tracks(mix, track)
    });
}
