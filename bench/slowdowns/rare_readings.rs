// Like rare_hits: one value in 200 is kept.

#[inline(never)]
pub fn rare_readings(values: &[i16]) -> Vec<i16> {
    values.iter().copied().filter(|&value| value < 0).collect()
}

fn main() {
    harness::drive(|c| {
        let values = c.array(|_| if c.below(200) == 0 { -5 } else { 5 });
        move || rare_readings(values)
    });
}
