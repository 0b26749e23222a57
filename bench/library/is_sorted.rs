// `windows` under `all`.
#[inline(never)]
pub fn is_sorted(values: &[f32]) -> bool {
    values.windows(2).all(|pair| pair[0] <= pair[1])
}

fn main() {
    harness::drive(|c| {
        let stop = c.stop_at();
        let values = c.array(|i| if i == stop { c.awkward_float() } else { i as f32 });
        move || is_sorted(values)
    });
}
