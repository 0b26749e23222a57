//! Scalar evolution: integers as functions of iteration numbers, and proofs about them.
//!
//! `docs/scalar-evolution.md` describes the forms and the budgets. Three rules hold everywhere:
//!
//! - An [`Expr`] is a total function of its leaves, with wrapping arithmetic and no flags.
//! - A value equals its expression *unless the value is poison*. That is how flags are used: they
//!   shape the expression of one value, or become a fact where that value is branched on.
//! - A leaf stands for its latest execution, and no run of a loop reaches iteration 2^64.

mod cache;
mod claims;
mod closed;
mod count;
mod crossing;
mod curves;
mod evaluate;
mod expand;
mod expr;
mod facts;
mod fold;
mod invariants;
mod lasting;
mod logic;
mod polynomial;
mod print;
mod prove;
mod range;
mod recurrence;
mod series;
mod simulate;
mod solver;
mod subscripts;
#[cfg(test)]
mod tests;
mod values;

pub use claims::{Claim, Topic};
pub use count::Count;
pub use evaluate::choose;
pub use expand::{Expander, counter_of};
pub use expr::{Expr, Func, Node};
pub use lasting::{Lasting, Line};
pub use print::{Names, Numbers};
pub use values::MAX_SIZE;

use crate::analysis::Analyses;
use crate::ir::{Block, Function, Loops};

/// The width of an iteration number where it is not part of a polynomial.
pub const COUNTER_BITS: u32 = 64;

/// Answers are worked out on demand and kept, so making one is free.
pub struct Scev<'a> {
    analyses: &'a Analyses,
    function: &'a Function,
    loops: &'a Loops,
    pool: expr::Pool,
    cache: cache::Cache,
}

impl<'a> Scev<'a> {
    pub fn new(analyses: &'a Analyses) -> Self {
        let (function, loops) = (&analyses.function, &analyses.loops);
        Self { analyses, function, loops, pool: <_>::default(), cache: <_>::default() }
    }

    pub fn analyses(&self) -> &'a Analyses {
        self.analyses
    }

    fn dominates(&self, a: Block, b: Block) -> bool {
        self.analyses.dominators.dominates(a, b)
    }
}
