// Viterbi's table: the best score of each state at each step, and the state before it.

#[inline(never)]
pub fn best_paths(scores: &mut [f32], sources: &mut [u32], moves: &[f32], states: usize, steps: usize) {
    for step in 1..steps {
        for to in 0..states {
            let (mut best, mut source) = (f32::NEG_INFINITY, 0);
            for from in 0..states {
                let score = scores[(step - 1) * states + from] + moves[from * states + to];
                if score > best {
                    (best, source) = (score, from as u32);
                }
            }
            scores[step * states + to] = best;
            sources[step * states + to] = source;
        }
    }
}

fn main() {
    harness::drive(|c| {
        let side = c.side();
        let (scores, moves) = (c.array_of(16 * side, |_| c.float()), c.array_of(side * side, |_| c.float()));
        let sources = c.array_of(if c.seed == 3 { 9 } else { 16 } * side, |_| 0);
        move || best_paths(scores, sources, moves, side, 16)
    });
}
