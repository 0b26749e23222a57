//! Scalar evolution: integers as functions of iteration numbers, and proofs about them.
//!
//! `docs/scalar-evolution.md` describes the forms and the budgets. Three rules hold everywhere:
//!
//! - An [`Expr`] is a total function of its leaves, with wrapping arithmetic and no flags.
//! - A value equals its expression *unless the value is poison*. That is how flags are used: they
//!   shape the expression of one value, or become a fact where that value is branched on.
//! - A leaf stands for its latest execution, and no run of a loop reaches iteration 2^64.

mod cache;
mod count;
mod crossing;
mod evaluate;
mod expr;
mod facts;
mod fold;
mod logic;
mod polynomial;
mod prove;
mod range;
mod recurrence;
mod solver;
mod values;

pub use expr::{Expr, Func, Node};

use crate::analyses::Analyses;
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

    fn dominates(&self, a: Block, b: Block) -> bool {
        self.analyses.dominators.dominates(a, b)
    }
}
