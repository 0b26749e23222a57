// Raise every height in an inclusive span to at least its floor.
// Hard: `..=` steps with an exhausted flag, which hides the induction variable; either index may panic.

#[inline(never)]
pub fn raise_span(heights: &mut [i32], floors: &[i32], first: usize, last: usize) {
    for i in first..=last {
        heights[i] = heights[i].max(floors[i]);
    }
}

fn main() {
    harness::drive(|c| {
        let heights = c.array_of(c.n + 1, |_| c.below(1000) as i32);
        let floors = c.array_of(if c.seed == 3 && c.n % 2 == 0 { c.n / 2 } else { c.n + 1 }, |_| c.below(1000) as i32);
        let (first, last) = match c.seed {
            1 => (1, c.n),
            2 => (c.below(c.n + 1), c.below(c.n + 1)),
            _ => (0, usize::MAX),
        };
        move || raise_span(heights, floors, first, last)
    });
}
