// Like nearest_depth: `max_by_key` keeps the last pixel with the greatest computed key.

#[inline(never)]
pub fn brightest(pixels: &[u32]) -> Option<u32> {
    pixels.iter().copied().max_by_key(|pixel| (pixel >> 8) & 0xFF)
}

fn main() {
    harness::drive(|c| {
        let mask = [u32::MAX, !0xFC00, !0xFF00][c.seed as usize - 1];
        let pixels = c.array(|_| c.bits() as u32 & mask);
        move || brightest(pixels)
    });
}
