// Like to_pcm16: a saturating cast from doubles to unsigned bytes.

#[inline(never)]
pub fn to_grey8(pixels: &mut [u8], intensities: &[f64]) {
    for (pixel, intensity) in pixels.iter_mut().zip(intensities) {
        *pixel = (intensity * 255.0 + 0.5) as u8;
    }
}

fn main() {
    harness::drive(|c| {
        let (pixels, intensities) = (c.array(|_| 7), c.array(|_| (0.5 + 0.6 * c.awkward_float()).into()));
        move || to_grey8(pixels, intensities)
    });
}
