//! Whether two accesses can touch the same bytes, in iterations that are related in a given way.

use super::tree::Site;
use crate::analysis::affine::{Counter, Poly, Var, is_empty};
use std::cell::Cell;

/// The most questions that are answered for one function. Later ones get "yes".
const MAX_QUESTIONS: u32 = 8000;

#[derive(Default)]
pub struct Budget(Cell<u32>);

#[derive(Clone, Copy)]
pub struct Dependences<'a> {
    pub budget: &'a Budget,
    /// The loops that both accesses are in the same iteration of.
    pub shared: &'a [Counter],
}

impl Dependences<'_> {
    /// Whether they do, and one of them writes. In `given` the counters are those of `a`, and the twins those of `b`.
    pub fn exists(&self, a: &Site, b: &Site, given: &[Poly]) -> bool {
        let (x, y) = (a.access.place(), b.access.place());
        if x.array != y.array || !a.access.writes && !b.access.writes {
            return false;
        } else if self.budget.0.replace(self.budget.0.get().saturating_add(1)) >= MAX_QUESTIONS {
            return true;
        }
        let twin = |poly: &Poly| poly.twin(self.shared);
        let mut system = Vec::new();
        for (x, y) in x.subscripts.iter().zip(&y.subscripts) {
            system.extend([x.clone() - twin(y), twin(y) - x]);
        }
        let gap = twin(&y.rest) - &x.rest;
        system.extend([a.access.bytes.clone() - &gap - 1, twin(&b.access.bytes) + gap - 1]);
        system.extend(given.iter().chain(&a.domain).cloned().chain(b.domain.iter().map(twin)));
        !is_empty(&system)
    }
}

/// How many iterations the second access is ahead of the first.
fn distance(counter: Counter) -> Poly {
    Poly::from(Var::Twin(counter)) - counter
}

/// That the first access is in an earlier iteration than the second.
pub fn earlier(counter: Counter) -> Poly {
    distance(counter) - 1
}

pub fn later(counter: Counter) -> Poly {
    distance(counter) * -1 - 1
}

/// That they are at most `reach` iterations apart.
pub fn within(counter: Counter, reach: u32) -> [Poly; 2] {
    [1, -1].map(|sign| distance(counter) * sign + i128::from(reach))
}

/// The two ways for the second not to be exactly this many iterations ahead.
pub fn apart(counter: Counter, iterations: u32) -> [Poly; 2] {
    [1, -1].map(|sign| (distance(counter) - i128::from(iterations)) * sign - 1)
}
