// Convert RGBA pixels to BGRA in place.
// Hard: `chunks_mut` allows a short last chunk, so the stride is a min() and the indexing may panic.

#[inline(never)]
pub fn swap_red_blue(pixels: &mut [u8]) {
    for px in pixels.chunks_mut(4) {
        let (r, g, b, a) = (px[0], px[1], px[2], px[3]);
        px.copy_from_slice(&[b, g, r, a]);
    }
}

fn main() {
    harness::drive(|c| {
        let ragged = if c.seed == 3 { 1 + c.n % 3 } else { 0 };
        let pixels = c.array_of(4 * c.n + ragged, |_| c.bits() as u8);
        move || swap_red_blue(pixels)
    });
}
