use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, Axis, Zip, s};
use ndarray_stats::QuantileExt;
use num_bigint::BigUint;
use real_jobs::inputs::{measurements, random};
use real_jobs::{Floats, Run, job, serve};

fn main() {
    serve(&[
        ("num-bigint factorial", || job(5000u32, |&last| (1..=last).map(BigUint::from).product::<BigUint>())),
        ("ndarray standardize", || {
            job(table(4000, 64), |table| {
                floats((table - &table.mean_axis(Axis(0)).unwrap()) / &table.std_axis(Axis(0), 1.0))
            })
        }),
        ("ndarray integer product", || job(table(160, 160).mapv(|x| (x * 100.0) as i32), |matrix| matrix.dot(matrix))),
        ("ndarray heat diffusion", || job(table(256, 256), |grid| floats(diffuse(grid.clone())))),
        ("ndarray-stats extremes", || {
            job(table(1000, 256), |table| (table.argmin().unwrap(), table.argmax().unwrap()))
        }),
        ("nalgebra LU solve", || {
            job(matrix(256), |matrix| {
                Floats(matrix.clone().lu().solve(&DVector::repeat(256, 1.0)).unwrap().data.into())
            })
        }),
        ("nalgebra QR", || job(matrix(160), |matrix| Floats(matrix.clone().qr().r().data.into()))),
        ("sprs power iteration", power_iteration),
    ]);
}

fn table(rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_vec((rows, columns), measurements(rows * columns)).unwrap()
}

fn matrix(order: usize) -> DMatrix<f64> {
    DMatrix::from_vec(order, order, measurements(order * order))
}

fn floats(table: Array2<f64>) -> Floats<f64> {
    Floats(table.into_raw_vec_and_offset().0)
}

fn diffuse(mut grid: Array2<f64>) -> Array2<f64> {
    let mut next = grid.clone();
    for _ in 0..20 {
        Zip::from(next.slice_mut(s![1..-1, 1..-1])).and(grid.windows((3, 3))).for_each(|cell, around| {
            *cell = 0.25 * (around[(0, 1)] + around[(1, 0)] + around[(1, 2)] + around[(2, 1)]);
        });
        std::mem::swap(&mut grid, &mut next);
    }
    grid
}

fn power_iteration() -> Run {
    const ORDER: usize = 5000;
    let (mut random, mut entries) = (random(), sprs::TriMat::new((ORDER, ORDER)));
    for row in 0..ORDER {
        for _ in 0..random.usize(4..40) {
            entries.add_triplet(row, random.usize(..ORDER), random.f64() / 11.0);
        }
    }
    job(entries.to_csr::<usize>(), |matrix| {
        Floats((0..20).fold(vec![1.0f64; ORDER], |vector, _| {
            let mut product = vec![0.0f64; ORDER];
            sprs::prod::mul_acc_mat_vec_csr(matrix.view(), &vector[..], &mut product[..]);
            product
        }))
    })
}
