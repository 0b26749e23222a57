// The ids of the events after a cut-off.
// Hard: `collect` hides a filter behind a first-element search and a vector that grows from nothing.

#[inline(never)]
pub fn keep_recent(ids: &[u32], stamps: &[u32], cutoff: u32) -> Vec<u32> {
    ids.iter().zip(stamps).filter(|&(_, &stamp)| stamp > cutoff).map(|(&id, _)| id).collect()
}

fn main() {
    harness::drive(|c| {
        let (ids, stamps) = (c.array(|i| 7 * i as u32), c.array(|_| c.below(1000) as u32));
        let cutoff = [500, 990, 0][c.seed as usize - 1];
        move || {
            let kept = keep_recent(ids, stamps, cutoff);
            (kept.capacity(), kept)
        }
    });
}
