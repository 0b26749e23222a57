// For each point, the index of the nearest centre.
// Hard: each distance keeps its order and runs along a row, inside a selection, inside iterators.

#[inline(never)]
pub fn nearest_centres(labels: &mut [u32], points: &[f32], centres: &[f32], dims: usize) {
    for (label, point) in labels.iter_mut().zip(points.chunks_exact(dims)) {
        let mut best = (f32::INFINITY, 0);
        for (index, centre) in centres.chunks_exact(dims).enumerate() {
            let distance: f32 = point.iter().zip(centre).map(|(p, c)| (p - c) * (p - c)).sum();
            if distance < best.0 {
                best = (distance, index as u32);
            }
        }
        *label = best.1;
    }
}

fn main() {
    harness::drive(|c| {
        let (dims, count, range) = if c.seed == 1 { (24, 32, 2001) } else { (1 + c.below(9), c.below(20), 3) };
        let [points, centres] = [c.n, count].map(|rows| c.array_of(rows * dims, |_| c.below(range) as f32 / 8.0));
        let labels = c.array(|_| 0);
        move || nearest_centres(labels, points, centres, dims)
    });
}
