// Like value_range: a fold that keeps the greater float.

#[inline(never)]
pub fn peak_level(samples: &[f32]) -> f32 {
    samples.iter().fold(f32::MIN, |peak, &sample| if sample > peak { sample } else { peak })
}

fn main() {
    harness::drive(|c| {
        let samples = c.array(|_| c.awkward_float());
        move || peak_level(samples).to_bits()
    });
}
