//! Loops and branches in new code, with the values that pass through them.

use super::Emitter;
use crate::analysis::affine::Poly;
use crate::ir::{BinOp, Emit, IntPred, Intrinsic, LoopHints, Op, Type, Value};
use itertools::Itertools;

/// What later passes may do with a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Later {
    /// It stands for a loop of the host that was not restructured.
    Anything,
    Nothing,
}

/// The counter's first value, and the one that it stays below.
pub type Span = (Value, Value);

impl Emitter<'_> {
    /// `body` gets the counter and the state, and gives their next values. The result is the last state.
    pub(super) fn walk(
        &mut self,
        (low, high): Span,
        start: &[Value],
        later: Later,
        body: impl FnOnce(&mut Self, Value, &[Value]) -> (Value, Vec<Value>),
    ) -> Vec<Value> {
        let runs = self.b.icmp(IntPred::Slt, low, high);
        self.when(runs, start, |e| {
            let (before, header, after) = (e.b.block, e.b.new_block(), e.b.new_block());
            e.b.jump(header);
            e.b.block = header;
            let phis = [&[low], start].concat().iter().map(|&value| e.b.phi(header, e.b.type_of(value))).collect_vec();
            let (counter, next) = body(e, phis[0], &phis[1..]);
            let latch = e.b.block;
            for (&phi, first, again) in
                itertools::izip!(&phis, [&[low], start].concat(), [&[counter], &next[..]].concat())
            {
                e.b.add_incoming(phi, before, first);
                e.b.add_incoming(phi, latch, again);
            }
            let goes_on = e.b.icmp(IntPred::Slt, counter, high);
            e.b.branch(goes_on, header, after);
            let is_final = later == Later::Nothing;
            e.b.function[latch].hints =
                LoopHints { is_vectorized: is_final, keep_small: is_final, ..LoopHints::default() };
            e.b.block = after;
            next
        })
    }

    /// A loop that later passes leave as it is.
    pub(super) fn repeat(
        &mut self,
        span: Span,
        step: u32,
        start: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        self.walk(span, start, Later::Nothing, |e, counter, state| {
            let next = body(e, counter, state);
            (e.b.binary_imm(BinOp::Add, counter, step), next)
        })
    }

    pub(super) fn for_each(&mut self, span: Span, step: u32, body: impl FnOnce(&mut Self, Value)) {
        self.repeat(span, step, &[], |e, counter, _| {
            body(e, counter);
            Vec::new()
        });
    }

    /// Gives the results of one of the two. `no` gets those of `yes` for their types.
    pub(super) fn either(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Vec<Value>,
        no: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if self.b.as_constant(condition).is_some_and(|known| known.is_one()) {
            return yes(self);
        }
        let [first, second, after] = [(); 3].map(|()| self.b.new_block());
        self.b.branch(condition, first, second);
        self.b.block = first;
        let (taken, first) = (yes(self), self.b.block);
        self.b.jump(after);
        self.b.block = second;
        let (skipped, second) = (no(self, &taken), self.b.block);
        self.b.jump(after);
        self.b.block = after;
        let join = |(a, b): (Value, Value)| {
            if a == b {
                return a;
            }
            let phi = self.b.phi(after, self.b.type_of(a));
            self.b.add_incoming(phi, first, a);
            self.b.add_incoming(phi, second, b);
            phi
        };
        taken.into_iter().zip_eq(skipped).map(join).collect()
    }

    pub(super) fn when(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        body: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        self.either(condition, body, |_, _| otherwise.to_vec())
    }

    pub(super) fn only_if(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        self.when(condition, &[], |e| {
            body(e);
            Vec::new()
        });
    }

    pub(super) fn min(&mut self, a: Value, b: Value) -> Value {
        if a == b { a } else { self.b.intrinsic(Intrinsic::SMin, &[a, b]) }
    }

    pub(super) fn max(&mut self, a: Value, b: Value) -> Value {
        if a == b { a } else { self.b.intrinsic(Intrinsic::SMax, &[a, b]) }
    }

    pub(super) fn plus(&mut self, a: Value, amount: impl Into<i128>) -> Value {
        self.b.binary_imm(BinOp::Add, a, amount.into())
    }

    /// Of conditions that are never poison.
    pub(super) fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let yes = self.b.int(Type::BOOL, 1);
        conditions
            .into_iter()
            .fold(yes, |all, condition| self.b.emit(Op::Binary(BinOp::And), Type::BOOL, &[all, condition]))
    }

    pub(super) fn holds(&mut self, poly: &Poly) -> Value {
        let value = self.poly(poly);
        self.b.icmp_imm(IntPred::Sge, value, 0)
    }

    pub(super) fn span(&mut self, low: &Poly, highs: &[Poly]) -> Span {
        let highs = highs.iter().map(|high| self.poly(high)).collect_vec();
        (self.poly(low), highs.into_iter().reduce(|a, b| self.min(a, b)).expect("a loop has a limit"))
    }
}
