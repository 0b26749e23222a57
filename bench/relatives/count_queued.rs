// Count the places at which a queue differs from what was expected.
// A relative of drain_ring.
#[inline(never)]
pub fn count_queued(queue: &std::collections::VecDeque<u16>, expected: &[u16]) -> usize {
    let mut differences = 0;
    for (got, wanted) in queue.iter().zip(expected) {
        if got != wanted {
            differences += 1;
        }
    }
    differences
}

fn main() {
    harness::drive(|c| {
        let mut queue = std::collections::VecDeque::with_capacity(c.n);
        let cut = if c.seed == 1 { c.n / 3 } else { c.below(c.n + 1) };
        (0..c.n).for_each(|i| {
            if i < cut { queue.push_front(c.below(3) as u16) } else { queue.push_back(c.below(3) as u16) }
        });
        let expected = c.array_of(if c.seed == 3 { c.n / 2 } else { c.n }, |_| c.below(3) as u16);
        move || count_queued(&queue, expected)
    });
}
