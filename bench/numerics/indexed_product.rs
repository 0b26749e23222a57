// A product of flat slices, each index of which is checked.

#[inline(never)]
pub fn indexed_product(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

fn main() {
    harness::drive(|c| {
        let side = c.side();
        let cells = |missing| c.array_of((side * side).saturating_sub(missing), |_| f64::from(c.float()));
        let (product, a, b) = (cells(0), cells(usize::from(c.seed == 3)), cells(0));
        move || indexed_product(product, a, b, side)
    });
}
