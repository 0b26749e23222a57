// The textbook matrix product, on vectors of vectors.
// Hard: rows are reached through pointers, every access is checked, and a short row must panic after exactly the earlier stores.

#[inline(never)]
pub fn multiply_rows(c: &mut [Vec<f32>], a: &[Vec<f32>], b: &[Vec<f32>]) {
    for i in 0..a.len() {
        for j in 0..c[i].len() {
            let mut sum = 0.0;
            for k in 0..b.len() {
                sum += a[i][k] * b[k][j];
            }
            c[i][j] = sum;
        }
    }
}

fn main() {
    harness::drive(|c| {
        let side = c.side();
        let row = |_| (0..side).map(|_| (c.below(2001) as f32 - 1000.0) / 512.0).collect();
        let [a, b, product] = [(); 3].map(|()| c.keep_float_rows((0..side).map(row).collect()));
        if c.seed == 3 && side > 0 {
            a[side / 2].pop();
        }
        move || multiply_rows(product, a, b)
    });
}
