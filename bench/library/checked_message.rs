// A check whose panic message formats the loop's variables.
#[inline(never)]
pub fn checked_message(out: &mut [u8], values: &[i32]) {
    for (i, (slot, &x)) in out.iter_mut().zip(values).enumerate() {
        assert!((0..256).contains(&x), "value {i} is {x}");
        *slot = x as u8;
    }
}

fn main() {
    harness::drive(|c| {
        let bad = if c.seed == 3 { c.stop_at() } else { c.n };
        let (out, values) = (c.array(|_| 0), c.array(|i| if i == bad { 300 } else { c.below(256) as i32 }));
        move || checked_message(out, values)
    });
}
