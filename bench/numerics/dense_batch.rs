// A layer of a network for a batch of inputs, with `chunks` and `zip`.

#[inline(never)]
pub fn dense_batch(out: &mut [f32], inputs: &[f32], weights: &[f32], width: usize) {
    for (results, input) in out.chunks_exact_mut(width).zip(inputs.chunks_exact(width)) {
        for (result, row) in results.iter_mut().zip(weights.chunks_exact(width)) {
            *result = row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>().clamp(0.0, 6.0);
        }
    }
}

fn main() {
    harness::drive(|c| {
        let side = c.side();
        let [out, inputs, weights] = [(); 3].map(|()| c.array_of(side * side, |_| c.float()));
        move || dense_batch(out, inputs, weights, side.max(1))
    });
}
