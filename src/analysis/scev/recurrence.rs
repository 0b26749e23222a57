//! Phis: polynomial recurrences in headers, selects at merges, and final values at exits.

use super::cache::Key;
use super::polynomial::MAX_DEGREE;
use super::values::MAX_SIZE;
use super::{Expr, Func, Node, Scev};
use crate::ir::{Block, IntPred, Loop, Op, Sign, Value};
use itertools::Itertools;

/// Final values are followed out of nests this deep; each level doubles the work.
const MAX_NEST_HEIGHT: u32 = 3;
/// The most choices in one step that are tested against the back edge's conditions.
const MAX_CHOICES: usize = 4;

/// A header phi as an equation.
#[derive(Clone, Copy)]
pub struct Carried {
    pub phi: Value,
    pub leaf: Expr,
    pub start: Expr,
    pub next: Expr,
}

impl Scev<'_> {
    /// The loop whose header holds this phi.
    pub fn loop_of_phi(&self, value: Value) -> Option<Loop> {
        let inst = &self.function[value];
        let block = inst.block.filter(|_| matches!(inst.op, Op::Phi(_)))?;
        self.loops.innermost(block).filter(|&target| self.loops[target].header == block)
    }

    /// What a header phi receives on entry and on the back edge, if there is one of each.
    pub fn start_and_next(&self, phi: Value) -> Option<(Value, Value)> {
        let latch = self.loops[self.loop_of_phi(phi)?].latch?;
        let (a, b) = self.function.incoming(phi).collect_tuple()?;
        Some(if b.0 == latch { (a.1, b.1) } else { (b.1, a.1) })
    }

    /// Gives the phis of the loop, and of the loops around it, their expressions.
    pub(super) fn solve_recurrences(&mut self, target: Loop) {
        let around = std::iter::successors(Some(target), |&inner| self.loops[inner].parent);
        let unsolved: Vec<_> = around.take_while(|outer| !self.cache.solved.contains(outer)).collect();
        for current in unsolved.into_iter().rev() {
            if !self.cache.solved.insert(current) {
                continue;
            }
            self.cache.log.push(Key::Solved(current));
            for phi in self.function.phis(self.loops[current].header) {
                let leaf = self.opaque(phi);
                self.remember(phi, leaf);
            }
            let solutions = self.provisionally(current, |scev| scev.polynomial_phis(current));
            self.cache.values.extend(solutions.unwrap_or_default());
        }
    }

    pub(super) fn carried(&mut self, phi: Value) -> Option<Carried> {
        let (start, next) = self.start_and_next(phi).filter(|_| self.is_integer(phi))?;
        Some(Carried { phi, leaf: self.opaque(phi), start: self.expr(start), next: self.expr(next) })
    }

    fn polynomial_phis(&mut self, target: Loop) -> Vec<(Value, Expr)> {
        let mut open = Vec::new();
        for phi in self.function.phis(self.loops[target].header) {
            if let Some(mut carried) = self.carried(phi) {
                carried.next = self.on_back_edge(carried.next, target);
                open.push(carried);
            }
        }
        let (mut solutions, mut pairs) = (Vec::new(), Vec::new());
        for _ in 0..MAX_DEGREE {
            let unsolved = open.len();
            open.retain_mut(|carried| {
                if self.leaves(carried.next).iter().any(|leaf| pairs.iter().any(|(solved, _)| solved == leaf)) {
                    carried.next = self.substitute(carried.next, &pairs);
                }
                let solution = self.polynomial_solution(carried, target).filter(|&e| self.size(e) <= MAX_SIZE);
                solutions.extend(solution.map(|e| (carried.phi, e)));
                pairs.extend(solution.map(|e| (carried.leaf, e)));
                solution.is_none() && self.size(carried.next) <= MAX_SIZE
            });
            if open.len() == unsolved {
                break;
            }
        }
        solutions
    }

    fn polynomial_solution(&mut self, carried: &Carried, target: Loop) -> Option<Expr> {
        if self.mentions(carried.next, carried.leaf) {
            let step = self.sub(carried.next, carried.leaf);
            let mut parts = self.recurrence_in(step, target).filter(|parts| parts.len() <= MAX_DEGREE as usize)?;
            parts.insert(0, carried.start);
            return Some(self.recurrence(target, &parts));
        }
        // It trails another recurrence, and may start just where that one would have been.
        let parts = self.recurrence_in(carried.next, target)?;
        let parts = self.one_iteration_earlier(parts);
        (parts[0] == carried.start).then(|| self.recurrence(target, &parts))
    }

    pub(super) fn one_iteration_earlier(&mut self, mut parts: Vec<Expr>) -> Vec<Expr> {
        for index in (1..parts.len()).rev() {
            parts[index - 1] = self.sub(parts[index - 1], parts[index]);
        }
        parts
    }

    /// `e` with the choices made that taking the back edge implies. This is what turns an inclusive
    /// range's `i + (i < end)` into `i + 1`, and a chunk's `min(rest, 4)` into 4.
    pub(super) fn on_back_edge(&mut self, mut e: Expr, target: Loop) -> Expr {
        let Some(latch) = self.loops[target].latch else { return e };
        let atoms = self.terms(e).1.into_iter().flat_map(|term| self.factors(term.0));
        let is_choice = |&atom: &Expr| {
            self.indicated(atom).is_some()
                || matches!(self.application(atom), Some((Func::Min(_) | Func::Max(_), [_, _])))
        };
        let is_carried = |&leaf: &Expr| match *self.node(leaf) {
            Node::Value(value) => self.loop_of_phi(value) == Some(target) || self.is_invariant(leaf, target),
            _ => true,
        };
        let is_open = |&atom: &Expr| !self.is_invariant(atom, target) && self.leaves(atom).iter().all(is_carried);
        let choices: Vec<_> = atoms.filter(is_choice).filter(is_open).unique().take(MAX_CHOICES).collect();
        if choices.is_empty() {
            return e;
        }
        let given = self.edge_facts(latch, self.loops[target].header);
        let mut tested = self.facts_between(self.loops[target].header, latch);
        tested.extend(&given);
        e = self.assuming(e, &tested);
        for atom in choices {
            let is_tested = |&leaf: &Expr| tested.iter().any(|&fact| self.mentions(fact, leaf));
            if !self.leaves(atom).iter().filter(|&&leaf| !self.is_invariant(leaf, target)).all(is_tested) {
                continue;
            }
            let options = match self.application(atom) {
                Some((_, pair)) => pair,
                None => [self.int_like(atom, 0), self.int_like(atom, 1)],
            };
            for option in options {
                let chosen = self.compare(IntPred::Eq, atom, option);
                if self.substitute(e, &[(atom, option)]) != e && self.holds(chosen, latch, &given) {
                    e = self.substitute(e, &[(atom, option)]);
                }
            }
        }
        e
    }

    /// The expression of a phi that is not in a header.
    pub(super) fn merge(&mut self, phi: Value) -> Option<Expr> {
        let block = self.function[phi].block?;
        let incoming: Vec<_> = self.function.incoming(phi).collect();
        // Along an edge that closes an irreducible cycle the value may depend on this phi.
        let rank = |block| self.analyses.dominators.rank(block);
        let is_same = incoming.iter().map(|edge| edge.1).all_equal();
        if incoming.iter().any(|edge| rank(edge.0) >= rank(block)) || (incoming.len() > 2 && !is_same) {
            return None;
        }
        let mut choices = Vec::new();
        for &(from, value) in &incoming {
            let e = self.expr(value);
            choices.push(self.leaving(e, from, block).filter(|&e| self.is_visible(e, block))?);
        }
        if choices.iter().all_equal() {
            return choices.pop();
        }
        let (first, second) = incoming.iter().map(|edge| edge.0).collect_tuple()?;
        let fork = self.analyses.dominators.parent(block)?;
        let ways = [self.way_from(fork, first, block)?, self.way_from(fork, second, block)?];
        let condition = self.edge_condition(fork, ways[0]).filter(|_| ways[0] != ways[1])?;
        self.is_visible(condition, block).then(|| self.select(condition, choices[0], choices[1]))
    }

    /// Whether the leaves of `e` are available at `block`, and none is in a loop that has ended.
    fn is_visible(&self, e: Expr, block: Block) -> bool {
        let mut homes = self.leaves(e).iter().filter_map(|&leaf| self.loops.innermost(self.home(leaf)?));
        self.is_available(e, block) && homes.all(|home| self.loops.contains(home, block))
    }

    /// The successor of `fork` whose edge every path to the edge from `pred` to `block` takes.
    fn way_from(&self, fork: Block, pred: Block, block: Block) -> Option<Block> {
        if pred == fork {
            return Some(block);
        }
        let mut succs = self.function[fork].succs.iter().copied();
        succs.find(|&succ| self.function[succ].preds[..] == [fork] && self.dominates(succ, pred))
    }

    /// `e` on an edge, without the iteration number of the loop that the edge leaves.
    fn leaving(&mut self, e: Expr, from: Block, to: Block) -> Option<Expr> {
        let left = self.loops.innermost(from).filter(|&left| !self.loops.contains(left, to));
        let Some(left) = left.filter(|&left| !self.is_invariant(e, left)) else { return Some(e) };
        (self.is_computable(e, left) && self.is_lower_than(left, MAX_NEST_HEIGHT)).then_some(())?;
        let counts = self.counts(left);
        let count = counts.exits.iter().find(|exit| exit.from == from)?.count.exact()?;
        Some(self.at_iteration(e, left, count))
    }

    fn is_lower_than(&self, target: Loop, height: u32) -> bool {
        height > 0 && self.loops[target].children.iter().all(|&child| self.is_lower_than(child, height - 1))
    }

    /// `e` as seen from `scope`, or from outside all loops, after the loops that it moves in have ended.
    pub fn at_scope(&mut self, mut e: Expr, scope: Option<Loop>) -> Option<Expr> {
        loop {
            let homes = self.leaves(e).iter().filter_map(|&leaf| self.loops.innermost(self.home(leaf)?));
            let ended = homes.filter(|&home| scope.is_none_or(|scope| !self.loops.encloses(home, scope)));
            let Some(inner) = ended.min() else { return Some(e) };
            let count =
                self.counts(inner).exact.filter(|_| self.is_computable(e, inner) && self.size(e) <= MAX_SIZE)?;
            e = self.at_iteration(e, inner, count);
        }
    }

    /// Two unsigned numbers at the width of the wider.
    pub fn matched(&mut self, a: Expr, b: Expr) -> (Expr, Expr) {
        let bits = self.bits(a).max(self.bits(b));
        (self.resize(a, bits, Sign::Unsigned), self.resize(b, bits, Sign::Unsigned))
    }
}
