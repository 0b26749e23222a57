//! All that the analysis says about a function, as conditions that an execution can test.

use super::count::Count;
use super::range::Span;
use super::{COUNTER_BITS, Expr, Node, Scev};
use crate::ir::{Block, IntPred, Loop, Op, Sign, Value};
use itertools::Itertools;

/// Just before the terminator of `block`, `condition` holds unless one of its leaves is poison.
#[derive(Clone, Copy)]
pub struct Claim {
    pub block: Block,
    pub condition: Expr,
    pub topic: Topic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    Value,
    Range,
    #[strum(serialize = "closed form")]
    ClosedForm,
    Step,
    Count,
    Invariant,
    #[strum(serialize = "dead branch")]
    DeadBranch,
}

impl Scev<'_> {
    /// That `value` has its expression, its range and its closed form.
    pub fn value_claims(&mut self, value: Value, block: Block) -> Vec<Claim> {
        let (actual, e) = (self.opaque(value), self.expr(value));
        let mut claims = vec![(Topic::Value, self.compare(IntPred::Eq, actual, e))];
        let Span { low, high } = self.span(e);
        let above = self.offset(actual, -&low);
        claims.push((Topic::Range, self.compare_imm(IntPred::Ule, above, high - low)));
        let aligned = self.int_like(e, super::fold::pow2(self.trailing_zeros(e)) - 1);
        let low_bits = self.intern(self.bits(e), Node::Apply(super::Func::And, [actual, aligned].into()));
        claims.extend((!self.is_zero(aligned)).then(|| (Topic::Range, self.compare_imm(IntPred::Eq, low_bits, 0))));
        if let Some(evolution) = (e == actual).then(|| self.evolution(value)).flatten() {
            claims.push((Topic::ClosedForm, self.compare(IntPred::Eq, actual, evolution.closed)));
        }
        self.claims_at(block, claims)
    }

    /// That the loop has its counts and invariants, and its phis their steps.
    pub fn loop_claims(&mut self, target: Loop) -> Vec<Claim> {
        let (counts, header) = (self.counts(target), self.loops[target].header);
        let k = self.iteration(target, COUNTER_BITS);
        let mut always = self.invariants(target).iter().map(|&invariant| (Topic::Invariant, invariant)).collect_vec();
        let constant_max = counts.constant_max.clone().and_then(|limit| u64::try_from(limit).ok());
        always.extend(constant_max.map(|limit| (Topic::Count, self.compare_imm(IntPred::Ule, k, limit))));
        let multiple = self.trip_multiple(target);
        always.extend(counts.exact.map(|count| (Topic::Count, self.divides_trips(multiple, count))));
        let mut claims = self.claims_at(header, always);
        for exit in &counts.exits {
            let Some(leaves) = self.actually_leaves(exit.from, target) else { continue };
            if let Some(count) = counts.exact.filter(|_| exit.count.exact().is_none()) {
                let (k, count) = self.matched(k, count);
                let not_early = [self.not(leaves), self.compare(IntPred::Eq, k, count)];
                let not_early = self.any(&not_early);
                claims.extend(self.claims_at(exit.from, vec![(Topic::Count, not_early)]));
            }
            let mut compared = |pred, count| {
                let (k, count) = self.matched(k, count);
                self.compare(pred, k, count)
            };
            let (is_due, unless) = match exit.count {
                Count::Exact(count) => (compared(IntPred::Eq, count), None),
                Count::Predicated { count, condition } => (compared(IntPred::Eq, count), Some(self.not(condition))),
                Count::AtMost(limit) => (compared(IntPred::Uge, limit), Some(leaves)),
                Count::Never => (self.truth(false), None),
                Count::Unknown => continue,
            };
            let agree = self.compare(IntPred::Eq, leaves, is_due);
            let condition = self.any(&unless.into_iter().chain([agree]).collect_vec());
            claims.extend(self.claims_at(exit.from, vec![(Topic::Count, condition)]));
        }
        for phi in self.function.phis(header).filter(|&phi| self.is_integer(phi)).collect_vec() {
            let Some((((least, most), (_, next)), latch)) =
                self.step_range(phi).zip(self.start_and_next(phi)).zip(self.loops[target].latch)
            else {
                continue;
            };
            let (next, now) = (self.opaque(next), self.opaque(phi));
            let step = self.sub(next, now);
            let above = self.offset(step, -least.value(Sign::Signed));
            let is_within = self.compare_imm(IntPred::Ule, above, most.sub(&least).value(Sign::Unsigned));
            claims.extend(self.claims_at(latch, vec![(Topic::Step, is_within)]));
        }
        claims
    }

    /// Whether `divisor` divides one more than `count`.
    fn divides_trips(&mut self, divisor: u64, count: Expr) -> Expr {
        let wide = self.int(COUNTER_BITS, divisor);
        let (count, wide) = self.matched(count, wide);
        let rest = self.urem(count, wide);
        self.compare_imm(IntPred::Eq, rest, divisor - 1)
    }

    /// Whether the terminator of `from` leaves the loop, by the value that a branch really tests.
    fn actually_leaves(&mut self, from: Block, target: Loop) -> Option<Expr> {
        let outside = self.function[from].succs.iter().filter(|&&succ| !self.loops.contains(target, succ));
        let ways: Option<Vec<_>> = outside.map(|&to| self.actually_goes(from, to)).collect();
        Some(self.any(&ways?))
    }

    pub fn actually_goes(&mut self, from: Block, to: Block) -> Option<Expr> {
        let inst = &self.function[self.function.terminator(from)];
        if inst.op != Op::Branch {
            return self.edge_condition(from, to);
        }
        let condition = self.opaque(inst.args[0]);
        Some(if self.function[from].succs[0] == to { condition } else { self.not(condition) })
    }

    fn claims_at(&self, block: Block, claims: Vec<(Topic, Expr)>) -> Vec<Claim> {
        let open = claims.into_iter().filter(|claim| !self.is_one(claim.1));
        open.map(|(topic, condition)| Claim { block, condition, topic }).collect()
    }
}
