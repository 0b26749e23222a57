// Interleave the planes of an image.
// A relative of split_streams.
#[inline(never)]
pub fn join_planes(pixels: &mut [u16], planes: &[u16], channels: usize) {
    let area = planes.len() / channels;
    for (i, pixel) in pixels.chunks_exact_mut(channels).enumerate() {
        for (channel, sample) in pixel.iter_mut().enumerate() {
            *sample = planes[channel * area + i];
        }
    }
}

fn main() {
    harness::drive(|c| {
        let channels = if c.seed == 2 { 1 + c.below(9) } else { 3 };
        let pixels = c.array_of(c.n * channels, |_| 0);
        let planes = c.array_of(if c.seed == 3 { 2 * c.n } else { c.n * channels }, |_| c.bits() as u16);
        move || join_planes(pixels, planes, channels)
    });
}
