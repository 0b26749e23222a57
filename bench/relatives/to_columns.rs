// Turn rows of bytes into columns of floats.
// A relative of transpose_plane.
#[inline(never)]
pub fn to_columns(columns: &mut [f32], rows: &[u8], height: usize, width: usize) {
    for x in 0..width {
        for y in 0..height {
            columns[x * height + y] = f32::from(rows[y * width + x]) / 255.0;
        }
    }
}

fn main() {
    harness::drive(|c| {
        let (width, height) = if c.seed == 1 { (56, c.n / 56) } else { (1 + c.below(37), c.n % 71) };
        let rows = c.array_of(width * height - usize::from(c.seed == 3) * height, |_| c.bits() as u8);
        let columns = c.array_of(width * height, |_| 0.0);
        move || to_columns(columns, rows, height, width)
    });
}
