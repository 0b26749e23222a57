//! Decides whether conditions contradict each other, by linear arithmetic and case splits.
//!
//! `encode` restates conditions over unbounded integers, with a disjunction wherever a value may
//! wrap or choose. `simplex` finds a rational solution of the bounds taken so far, and `search`
//! splits on a disjunction that this solution breaks. A solution that breaks none ends the attempt,
//! so what cannot be proved usually fails fast.

mod encode;
mod linear;
mod search;
mod simplex;

use super::{Expr, Scev};

/// An integer unknown.
type Var = usize;

/// Inclusive; `None` is unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Interval {
    low: Option<i128>,
    high: Option<i128>,
}

#[derive(Clone, Debug)]
enum Formula {
    Within(Var, Interval),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// Whether the conditions certainly cannot all hold.
pub fn contradict(scev: &mut Scev, conditions: &[Expr]) -> bool {
    search::is_unsatisfiable(&encode::encode(scev, conditions))
}
