// `Vec::retain`.
#[inline(never)]
pub fn retain_small(values: &mut Vec<u32>) {
    values.retain(|&x| x < 500);
}

fn main() {
    harness::drive(|c| {
        let (given, values) = (c.array(|_| if c.chance(50) { 7 } else { 900 }), c.keep(Vec::new()));
        move || {
            values.clear();
            values.extend_from_slice(given);
            retain_small(values)
        }
    });
}
