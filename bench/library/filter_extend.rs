// `filter_map` into `extend`.
#[inline(never)]
pub fn filter_extend(out: &mut Vec<u16>, values: &[u32]) {
    out.clear();
    out.extend(values.iter().filter_map(|&x| u16::try_from(x).ok()));
}

fn main() {
    harness::drive(|c| {
        let values = c.array(|i| if c.chance(50) { i as u32 % 999 } else { 1 << 20 });
        let out = c.keep(Vec::new());
        move || filter_extend(out, values)
    });
}
