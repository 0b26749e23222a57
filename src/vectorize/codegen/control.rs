//! Branches and the phis after them.

use super::Generator;
use crate::ir::{Block, Emit, Value};

/// A block that several edges lead to, each with values for its phis.
#[derive(Clone)]
pub struct Merge {
    pub block: Block,
    pub phis: Vec<Value>,
}

/// How often a condition holds.
#[derive(Clone, Copy)]
pub enum Odds {
    Rare,
    Unlikely,
    Even,
    Likely,
}

impl Odds {
    fn weights(self) -> [u32; 2] {
        match self {
            Self::Rare => [1, 127],
            Self::Unlikely => [1, 7],
            Self::Even => [1, 1],
            Self::Likely => [31, 1],
        }
    }
}

impl Generator<'_, '_> {
    pub(super) fn new_merge(&mut self, like: &[Value]) -> Merge {
        let block = self.builder.new_block();
        Merge { block, phis: like.iter().map(|&value| self.builder.phi(block, self.builder.type_of(value))).collect() }
    }

    pub(super) fn feed(&mut self, merge: &Merge, values: &[Value]) {
        itertools::zip_eq(&merge.phis, values)
            .for_each(|(&phi, &value)| self.builder.add_incoming(phi, self.builder.block, value));
    }

    pub(super) fn go_to(&mut self, merge: &Merge, values: &[Value]) {
        self.feed(merge, values);
        self.builder.jump(merge.block);
    }

    /// Jumps to the merge and goes on there.
    pub(super) fn enter(&mut self, merge: &Merge, values: &[Value]) -> Vec<Value> {
        self.go_to(merge, values);
        self.builder.block = merge.block;
        merge.phis.clone()
    }

    pub(super) fn fork(&mut self, condition: Value, odds: Odds, targets: [Block; 2]) {
        let block = self.builder.block;
        self.builder.function[block].weights = odds.weights().into();
        self.builder.branch(condition, targets[0], targets[1]);
    }

    /// Goes to the merge if the condition holds, which must not be poison, and else goes on in a new block.
    pub(super) fn go_to_if(&mut self, condition: Value, odds: Odds, merge: &Merge, values: &[Value]) {
        let next = self.builder.new_block();
        self.feed(merge, values);
        self.fork(condition, odds, [merge.block, next]);
        self.builder.block = next;
    }

    /// The results of `work` if the condition holds, which must not be poison, and else `otherwise`.
    pub(super) fn when(
        &mut self,
        condition: Value,
        odds: Odds,
        otherwise: &[Value],
        work: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        if self.as_constant(condition).is_some_and(|constant| constant.is_one()) {
            return work(self);
        }
        let (then, merge) = (self.builder.new_block(), self.new_merge(otherwise));
        self.feed(&merge, otherwise);
        self.fork(condition, odds, [then, merge.block]);
        self.builder.block = then;
        let results = work(self);
        self.enter(&merge, &results)
    }

    /// Emits at the end of another block that is still open.
    pub(super) fn in_block<T>(&mut self, block: Block, work: impl FnOnce(&mut Self) -> T) -> T {
        let here = std::mem::replace(&mut self.builder.block, block);
        let result = work(self);
        self.builder.block = here;
        result
    }
}
