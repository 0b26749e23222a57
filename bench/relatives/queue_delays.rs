// How long each job waits for one server.
// A relative of edit_row.
#[inline(never)]
pub fn queue_delays(waits: &mut [i64], service: &[i32], gaps: &[i32]) -> i64 {
    let mut wait = 0;
    for i in 0..waits.len() {
        wait = (wait + i64::from(service[i]) - i64::from(gaps[i])).max(0);
        waits[i] = wait;
    }
    wait
}

fn main() {
    harness::drive(|c| {
        let service = c.array(|_| if c.seed == 2 { i32::MAX / 9 } else { c.below(90) as i32 });
        let (waits, gaps) =
            (c.array(|_| 0), c.array_of(if c.seed == 3 { c.n / 2 } else { c.n }, |_| c.below(100) as i32));
        move || queue_delays(waits, service, gaps)
    });
}
