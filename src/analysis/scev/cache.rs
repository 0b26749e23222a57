//! What has been worked out so far, and the limits on how much one question may set off.

use super::closed::Evolution;
use super::count::Counts;
use super::range::Span;
use super::{Expr, Scev};
use crate::ir::{Block, Loop, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// How deeply proofs, counts and recurrences may ask for one another.
const MAX_NESTING: u32 = 12;
/// How many of them one question from outside may start.
const MAX_SUBQUESTIONS: u32 = 600;

/// Every entry is true. One made while its loop was being analysed may be needlessly weak.
#[derive(Default)]
pub struct Cache {
    pub values: FxHashMap<Value, Expr>,
    pub solved: FxHashSet<Loop>,
    pub counts: FxHashMap<Loop, Rc<Counts>>,
    pub guards: FxHashMap<Block, Rc<[Expr]>>,
    pub definitions: FxHashMap<Value, Expr>,
    pub evolutions: FxHashMap<Value, Option<Evolution>>,
    pub invariants: FxHashMap<Loop, Rc<[Expr]>>,
    pub spans: FxHashMap<Expr, Span>,
    pub symbol_spans: FxHashMap<Expr, Span>,
    pub log: Vec<Key>,
    nesting: u32,
    subquestions: u32,
}

#[derive(Clone, Copy)]
pub enum Key {
    Value(Value),
    Solved(Loop),
    Counts(Loop),
    Guards(Block),
    Definition(Value),
    Evolution(Value),
    Invariants(Loop),
}

impl Scev<'_> {
    /// Runs `work` unless the question that led here has used up its budget.
    pub(super) fn within_budget<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.cache.subquestions = if self.cache.nesting == 0 { 0 } else { self.cache.subquestions + 1 };
        if self.cache.nesting >= MAX_NESTING || self.cache.subquestions > MAX_SUBQUESTIONS {
            return None;
        }
        self.cache.nesting += 1;
        let result = work(self);
        self.cache.nesting -= 1;
        Some(result)
    }

    /// Runs `work`, and forgets what it learned about the inside of the loop: its result will allow better.
    pub(super) fn provisionally<T>(&mut self, target: Loop, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let mark = self.cache.log.len();
        let result = self.within_budget(work);
        for key in self.cache.log.split_off(mark) {
            let block = match key {
                Key::Value(value) | Key::Definition(value) | Key::Evolution(value) => self.function[value].block,
                Key::Solved(of) | Key::Counts(of) | Key::Invariants(of) => Some(self.loops[of].header),
                Key::Guards(block) => Some(block),
            };
            if block.is_some_and(|block| self.loops.contains(target, block)) {
                self.cache.forget(key);
            } else {
                self.cache.log.push(key);
            }
        }
        result
    }

    pub(super) fn remember(&mut self, value: Value, e: Expr) {
        self.cache.values.insert(value, e);
        self.cache.log.push(Key::Value(value));
    }
}

impl Cache {
    fn forget(&mut self, key: Key) {
        match key {
            Key::Value(value) => drop(self.values.remove(&value)),
            Key::Solved(of) => drop(self.solved.remove(&of)),
            Key::Counts(of) => drop(self.counts.remove(&of)),
            Key::Evolution(phi) => drop(self.evolutions.remove(&phi)),
            Key::Invariants(of) => drop(self.invariants.remove(&of)),
            Key::Guards(block) => drop(self.guards.remove(&block)),
            Key::Definition(value) => drop(self.definitions.remove(&value)),
        }
    }
}
