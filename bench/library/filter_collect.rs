// `filter` into `collect`.
#[inline(never)]
pub fn filter_collect(values: &[i32]) -> Vec<i32> {
    values.iter().copied().filter(|&x| x > 0).collect()
}

fn main() {
    harness::drive(|c| {
        let values = c.array(|i| if c.chance(50) { i as i32 } else { -1 });
        move || filter_collect(values)
    });
}
