// Like latest_price: an `Option` that remembers the last match.

#[inline(never)]
pub fn last_error(statuses: &[u16], times: &[u32]) -> Option<u32> {
    let mut last = None;
    for (&status, &time) in statuses.iter().zip(times) {
        if status >= 500 {
            last = Some(time);
        }
    }
    last
}

fn main() {
    harness::drive(|c| {
        let (statuses, times) = (c.array(|_| if c.chance(3) { 500 } else { 499 }), c.array(|_| c.bits() as u32));
        move || last_error(statuses, times)
    });
}
