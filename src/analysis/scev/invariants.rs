//! Relations between a loop's phis that hold in every iteration, such as `low < high <= length`.
//!
//! Guesses come from the loop's own comparisons. Those that fail on entry are dropped, and then those
//! that the rest do not carry over the back edge, until none is left to drop (Flanagan and Leino's Houdini).

use super::cache::Key;
use super::recurrence::Carried;
use super::{Expr, Node, Scev};
use crate::ir::{Block, IntPred, Loop, Op, Sign, Value};
use itertools::Itertools;
use std::rc::Rc;

const MAX_PHIS: usize = 6;
const MAX_COMPARISONS: usize = 12;
/// The most guesses that are tried on entry, and the most that are then tried on the back edge.
const MAX_GUESSES: usize = 64;
const MAX_SURVIVORS: usize = 20;
/// The most loops whose invariants one proof asks for.
const MAX_LOOPS: usize = 3;

/// A comparison in the loop, with next values replaced by their phis.
struct Comparison {
    sign: Option<Sign>,
    sides: [Expr; 2],
}

impl Scev<'_> {
    /// `holds`, with the invariants of the loops whose phis the goal depends on.
    pub fn holds_by_induction(&mut self, goal: Expr, at: Block, given: &[Expr]) -> bool {
        if self.holds(goal, at, given) {
            return true;
        }
        let mut loops = self.loops_behind(goal);
        loops.retain(|target| !self.cache.invariants.contains_key(target));
        // Outer loops first, since an inner loop may start from their phis.
        loops.sort_by_key(|&target| std::cmp::Reverse(target));
        let found: usize = loops.into_iter().map(|target| self.invariants(target).len()).sum();
        found > 0 && self.holds(goal, at, given)
    }

    fn loops_behind(&mut self, goal: Expr) -> Vec<Loop> {
        let (mut loops, mut seen, mut work) = (Vec::new(), Vec::new(), self.leaves(goal).to_vec());
        while let Some(leaf) = work.pop().filter(|_| loops.len() < MAX_LOOPS && seen.len() < 4 * MAX_PHIS) {
            let Node::Value(phi) = *self.node(leaf) else { continue };
            if seen.contains(&phi) {
                continue;
            }
            seen.push(phi);
            loops.extend(self.loop_of_phi(phi).filter(|target| !loops.contains(target)));
            let sources = match self.start_and_next(phi) {
                Some((start, _)) => vec![start],
                None => self.function.incoming(phi).map(|edge| edge.1).take(MAX_PHIS).collect(),
            };
            for source in sources {
                let e = self.expr(source);
                work.extend(self.leaves(e));
            }
        }
        loops
    }

    /// Conditions that hold whenever the loop's header starts.
    pub fn invariants(&mut self, target: Loop) -> Rc<[Expr]> {
        self.counts(target);
        if let Some(known) = self.cache.invariants.get(&target) {
            return known.clone();
        }
        let found = self.within_budget(|scev| scev.search_invariants(target)).flatten();
        self.cache.log.push(Key::Invariants(target));
        self.cache.invariants.entry(target).insert_entry(found.unwrap_or_default().into()).get().clone()
    }

    /// The invariants that have been found so far.
    pub(super) fn known_invariants(&self, target: Loop) -> Rc<[Expr]> {
        self.cache.invariants.get(&target).cloned().unwrap_or_default()
    }

    /// Withdraws the invariants that were found last, which leaves those that their proof could use.
    pub fn withdraw_invariants(&mut self) -> Option<(Loop, Rc<[Expr]>)> {
        let at = self.cache.log.iter().rposition(|key| matches!(key, Key::Invariants(_)))?;
        let Key::Invariants(target) = self.cache.log.remove(at) else { return None };
        Some((target, self.cache.invariants.remove(&target)?))
    }

    fn search_invariants(&mut self, target: Loop) -> Option<Vec<Expr>> {
        let comparisons = self.comparisons(target);
        let phis = self.compared_phis(&comparisons, target);
        let guesses = self.guesses(&comparisons, &phis, target);
        let mut kept: Vec<_> =
            guesses.into_iter().filter(|&guess| self.holds_at_start(guess, target)).take(MAX_SURVIVORS).collect();
        let mut confirmed = 0;
        while confirmed < kept.len() {
            if self.is_preserved(kept[0], &kept, target) {
                kept.rotate_left(1);
                confirmed += 1;
            } else {
                kept.remove(0);
                confirmed = 0;
            }
        }
        Some(kept)
    }

    /// Whether a condition on the loop's phis and iteration number holds when the loop is entered.
    pub fn holds_at_start(&mut self, condition: Expr, target: Loop) -> bool {
        let Some((preheader, phis)) = self.loops[target].preheader.zip(self.equations(condition, target)) else {
            return false;
        };
        let zero = self.int(1, 0);
        let first = self.at_iteration(condition, target, zero);
        let first = self.substitute(first, &phis.iter().map(|own| (own.leaf, own.start)).collect_vec());
        self.holds(first, preheader, &[])
    }

    /// Whether it holds after the back edge, if `given` held before.
    pub fn is_preserved(&mut self, condition: Expr, given: &[Expr], target: Loop) -> bool {
        let Some((latch, phis)) = self.loops[target].latch.zip(self.equations(condition, target)) else { return false };
        let next =
            self.in_next_iteration(condition, target, &phis.iter().map(|own| (own.leaf, own.next)).collect_vec());
        let mut facts = self.edge_facts(latch, self.loops[target].header);
        facts.extend(given);
        self.holds(next, latch, &facts)
    }

    fn equations(&mut self, condition: Expr, target: Loop) -> Option<Vec<Carried>> {
        self.phis_in(condition, target)?.into_iter().map(|phi| self.carried(phi)).collect()
    }

    fn comparisons(&mut self, target: Loop) -> Vec<Comparison> {
        let function = self.function;
        let phis = function.phis(self.loops[target].header);
        let nexts: Vec<_> = phis.filter_map(|phi| Some((self.start_and_next(phi)?.1, phi))).collect();
        let as_phi = |value: Value| nexts.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1);
        let insts = self.loops[target].blocks.iter().flat_map(|&block| &function[block].insts);
        let compared = insts.filter_map(|&inst| match (&function[inst].op, &function[inst].args[..]) {
            (Op::ICmp(pred), &[a, b]) if self.is_integer(a) => {
                let sides = [a, b].map(|side| self.expr(as_phi(side)));
                let is_about_phis = sides.iter().any(|&side| self.header_phis(side, target).next().is_some());
                is_about_phis.then_some(Comparison { sign: pred.sign(), sides })
            }
            _ => None,
        });
        compared.take(MAX_COMPARISONS).collect()
    }

    fn header_phis(&self, e: Expr, target: Loop) -> impl Iterator<Item = Value> {
        self.leaves(e).iter().filter_map(move |&leaf| match *self.node(leaf) {
            Node::Value(value) if self.loop_of_phi(value) == Some(target) => Some(value),
            _ => None,
        })
    }

    /// The phis that are compared, and those whose values they take.
    fn compared_phis(&mut self, comparisons: &[Comparison], target: Loop) -> Vec<Carried> {
        let sides = comparisons.iter().flat_map(|comparison| comparison.sides);
        let mut phis: Vec<_> = sides.flat_map(|side| self.header_phis(side, target)).unique().collect();
        let mut equations = Vec::new();
        while let Some(own) = phis.get(equations.len()).filter(|_| equations.len() < MAX_PHIS) {
            let Some(own) = self.carried(*own) else { break };
            phis.extend(self.header_phis(own.next, target).filter(|phi| !phis.contains(phi)).collect_vec());
            equations.push(own);
        }
        equations
    }

    fn guesses(&mut self, comparisons: &[Comparison], phis: &[Carried], target: Loop) -> Vec<Expr> {
        let signs = comparisons.iter().filter_map(|comparison| comparison.sign).unique().collect_vec();
        let signs = if signs.is_empty() { vec![Sign::Unsigned] } else { signs };
        let mut pairs = Vec::new();
        for Comparison { sign, sides: [a, b] } in comparisons {
            if [a, b].iter().all(|&&side| self.phis_in(side, target).is_some()) {
                let signs = signs.iter().filter(|&&own| sign.is_none_or(|sign| sign == own));
                pairs.extend(signs.flat_map(|&sign| [(sign, *a, *b), (sign, *b, *a)]));
            }
        }
        let counters = self.function.phis(self.loops[target].header).map(|phi| self.expr(phi)).collect_vec();
        let counters = counters.into_iter().filter(|&e| self.is_computable(e, target)).take(2);
        let limits =
            comparisons.iter().flat_map(|comparison| comparison.sides).filter(|&e| self.is_invariant(e, target));
        let others = phis.iter().map(|own| own.leaf).chain(counters).chain(limits).unique().collect_vec();
        for (own, &sign) in phis.iter().cartesian_product(&signs) {
            pairs.extend([(sign, own.leaf, own.start), (sign, own.start, own.leaf)]);
            let others = others.iter().filter(|&&other| other != own.leaf && self.bits(other) == self.bits(own.leaf));
            pairs.extend(others.map(|&other| (sign, own.leaf, other)));
        }
        let mut guesses = Vec::new();
        for (sign, a, b) in pairs.into_iter().unique() {
            let less = IntPred::less(sign);
            guesses.extend([self.compare(less, a, b), self.compare(less.inverse(), b, a)]);
        }
        guesses.into_iter().unique().filter(|&guess| self.decide_by_ranges(guess).is_none()).take(MAX_GUESSES).collect()
    }
}
