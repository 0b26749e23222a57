// One row of a global alignment on small integers, with the move that reached each cell.
// A relative of align_row.
#[inline(never)]
pub fn gap_scores(row: &mut [i16], moves: &mut [u8], above: &[i16], scores: &[i16], penalty: i16) {
    let mut left = above[0] - penalty;
    for j in 1..row.len() {
        let (mut best, mut way) = (above[j - 1] + scores[j], 0);
        if above[j] - penalty > best {
            (best, way) = (above[j] - penalty, 1);
        }
        if left - penalty > best {
            (best, way) = (left - penalty, 2);
        }
        (row[j], moves[j], left) = (best, way, best);
    }
}

fn main() {
    harness::drive(|c| {
        let (row, moves) = (c.array(|_| 0), c.array(|_| 0));
        let above = c.array_of(if c.seed == 3 { c.n - c.n / 4 } else { c.n + 1 }, |_| c.below(12) as i16);
        let scores = c.array(|_| c.below(7) as i16 - 3);
        move || gap_scores(row, moves, above, scores, 2)
    });
}
