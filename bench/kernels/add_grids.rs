// Add one grid of row vectors into another.
// Hard: a store may alias the row headers, so the length behind each bounds check is reloaded every step.

#[inline(never)]
pub fn add_grids(total: &mut [Vec<u32>], layer: &[Vec<u32>], width: usize) {
    for y in 0..total.len() {
        for x in 0..width {
            total[y][x] = total[y][x].wrapping_add(layer[y][x]);
        }
    }
}

fn main() {
    harness::drive(|c| {
        let (height, width) = if c.n > 129 { (16, c.n / 16) } else { (3, c.n) };
        let row = |_| (0..width).map(|_| c.bits() as u32).collect::<Vec<_>>();
        let [total, layer] = [(); 2].map(|()| c.keep((0..height).map(row).collect::<Vec<_>>()));
        if c.seed == 3 {
            let short = if c.n % 2 == 0 { &mut total[1] } else { &mut layer[1] };
            short.truncate(c.below(width + 1));
        }
        move || add_grids(total, layer, width)
    });
}
