// Like delta_decode: an exclusive scan in place.

#[inline(never)]
pub fn row_offsets(counts: &mut [u32]) -> u32 {
    let mut offset = 0u32;
    for count in counts {
        let length = *count;
        *count = offset;
        offset = offset.wrapping_add(length);
    }
    offset
}

fn main() {
    harness::drive(|c| {
        let counts = c.array(|_| c.bits() as u32);
        move || row_offsets(counts)
    });
}
