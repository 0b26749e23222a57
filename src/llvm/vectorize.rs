//! Runs `lathe-vectorize` on one function.

use super::entry::Run;
use crate::report::{Decision, Outcome};

pub fn run(run: &mut Run) -> bool {
    let missed = |target| Decision::new(target, Outcome::Missed, "loop not vectorized: left to LLVM");
    let decisions: Vec<_> = run.analyses.loops.iter().map(missed).collect();
    run.announcer().announce(c"lathe-vectorize", &decisions);
    false
}
