//! How often a loop runs.

use super::cache::Key;
use super::crossing::Question;
use super::logic::OR;
use super::{COUNTER_BITS, Expr, Func, Scev};
use crate::ir::{Attributes, Block, Effects, IntPred, Loop, Op, Sign};
use dashu_int::UBig;
use itertools::Itertools;
use std::rc::Rc;

/// The most exit tests that are counted together.
const MAX_JOINT_TESTS: usize = 4;

/// The first iteration in which a condition holds, if the loop gets that far. Counts are unsigned,
/// invariant, of any width, and meaningful only where the loop is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Never,
    Exact(Expr),
    /// Exact if the invariant condition holds.
    Predicated {
        count: Expr,
        condition: Expr,
    },
    AtMost(Expr),
    Unknown,
}

impl Count {
    pub fn exact(self) -> Option<Expr> {
        if let Self::Exact(count) = self { Some(count) } else { None }
    }

    pub fn at_most(self) -> Option<Expr> {
        if let Self::Exact(count) | Self::AtMost(count) = self { Some(count) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub from: Block,
    pub count: Count,
}

/// Numbers of back edges taken. A call that unwinds or never returns may end the loop sooner.
#[derive(Default)]
pub struct Counts {
    /// In the order in which an iteration meets them.
    pub exits: Vec<Exit>,
    pub exact: Option<Expr>,
    pub symbolic_max: Option<Expr>,
    pub constant_max: Option<UBig>,
    /// A count, and the invariant condition under which it is exact.
    pub predicated: Option<(Expr, Expr)>,
}

impl Scev<'_> {
    pub fn counts(&mut self, target: Loop) -> Rc<Counts> {
        self.solve_recurrences(target);
        if let Some(known) = self.cache.counts.get(&target) {
            return known.clone();
        }
        // Questions that come up on the way get "unknown".
        self.cache.counts.insert(target, Rc::default());
        let Some(counts) = self.provisionally(target, |scev| Rc::new(scev.count_exits(target))) else {
            return self.cache.counts.remove(&target).unwrap_or_default();
        };
        self.cache.log.push(Key::Counts(target));
        self.cache.counts.insert(target, counts.clone());
        counts
    }

    /// How often the header runs, if that is a known constant.
    pub fn trip_count(&mut self, target: Loop) -> Option<u64> {
        let exact = self.counts(target).exact?;
        self.as_constant(exact)?.to_u64()?.checked_add(1)
    }

    /// How often the header runs at most.
    pub fn max_trip_count(&mut self, target: Loop) -> Option<u64> {
        u64::try_from(self.counts(target).constant_max.as_ref()?).ok()?.checked_add(1)
    }

    /// A number that divides how often the header runs.
    pub fn trip_multiple(&mut self, target: Loop) -> u64 {
        let Some(exact) = self.counts(target).exact else { return 1 };
        let trips = self.offset(exact, 1);
        let mut multiple = self.trip_count(target).unwrap_or(1 << self.trailing_zeros(trips).min(u64::BITS - 1));
        // A guard or an assumption may have tested a remainder.
        for fact in self.dominating_facts(self.loops[target].header) {
            if let Some((Func::Compare(IntPred::Eq), [remainder, rest])) = self.application(fact)
                && let Some((Func::Rem(Sign::Unsigned), [whole, divisor])) = self.application(remainder)
                && let Some(divisor) = self.as_constant(divisor).and_then(|int| int.to_u64())
                && self.is_zero(rest)
                && self.bits(whole) <= self.bits(trips)
                && self.resize(whole, self.bits(trips), Sign::Unsigned) == trips
                && self.prove(IntPred::Ult, exact, trips, self.loops[target].header)
            {
                multiple = multiple.max(divisor);
            }
        }
        multiple
    }

    fn count_exits(&mut self, target: Loop) -> Counts {
        let exiting: Vec<_> = self.loops.exits(self.function, target).map(|edge| edge.0).dedup().collect();
        let is_sole = exiting.len() == 1;
        let mut exits: Vec<_> =
            exiting.into_iter().map(|from| Exit { from, count: self.count_exit(target, from, is_sole) }).collect();
        let joint = self.count_jointly(target, &mut exits);
        let whole = joint.unwrap_or_else(|| self.earliest(&exits.iter().map(|exit| exit.count).collect_vec()));
        let limits: Vec<_> = exits.iter().filter_map(|exit| exit.count.at_most()).collect();
        let header = self.loops[target].header;
        let constant_max =
            limits.iter().map(|&limit| self.range_at(limit, Sign::Unsigned, header).1.unsigned().clone()).min();
        let predicated = match whole {
            Count::Predicated { count, condition } => Some((count, condition)),
            _ => whole.exact().map(|count| (count, self.truth(true))),
        };
        Counts { exits, exact: whole.exact(), symbolic_max: self.least(&limits), constant_max, predicated }
    }

    fn successors_inside(&self, from: Block, target: Loop) -> Vec<Block> {
        self.function[from].succs.iter().copied().filter(|&succ| self.loops.contains(target, succ)).unique().collect()
    }

    /// When the terminator of `from` leaves the loop.
    fn exit_condition(&mut self, target: Loop, from: Block) -> Option<Expr> {
        if let [only] = self.successors_inside(from, target)[..] {
            return self.edge_condition(from, only).map(|stays| self.not(stays));
        }
        let outside = self.function[from].succs.iter().copied().filter(|&succ| !self.loops.contains(target, succ));
        let ways: Option<Vec<_>> = outside.unique().map(|to| self.edge_condition(from, to)).collect();
        Some(self.any(&ways?))
    }

    /// Only a test that runs once in each iteration can be counted.
    fn runs_once_per_iteration(&self, block: Block, target: Loop) -> bool {
        self.loops.innermost(block) == Some(target)
            && self.loops[target].latch.is_some_and(|latch| self.dominates(block, latch))
    }

    /// Tests that keep one another from wrapping, as those of Rust's `step_by` do, have no counts of their
    /// own. So a count is guessed, and it is proved that some test ends the loop then and none before.
    fn count_jointly(&mut self, target: Loop, exits: &mut [Exit]) -> Option<Count> {
        let mut open = exits.iter_mut().filter(|exit| exit.count != Count::Never).collect_vec();
        (open.len() <= MAX_JOINT_TESTS && open.iter().any(|exit| exit.count.exact().is_none())).then_some(())?;
        open.iter().all(|exit| self.runs_once_per_iteration(exit.from, target)).then_some(())?;
        let conditions: Option<Vec<_>> = open.iter().map(|exit| self.exit_condition(target, exit.from)).collect();
        let leaves = self.any(&conditions?);
        let tests = self.flattened(OR, leaves);
        ((2..=MAX_JOINT_TESTS).contains(&tests.len()) && self.is_computable(leaves, target)).then_some(())?;
        let guesses = tests.into_iter().filter_map(|test| self.guess_crossing(test, target)).unique().collect_vec();
        let (k, stays) = (self.iteration(target, COUNTER_BITS), self.not(leaves));
        let count = guesses.into_iter().find(|&count| {
            let (leaves_then, (k, end)) = (self.at_iteration(leaves, target, count), self.matched(k, count));
            let is_early = self.compare(IntPred::Ult, k, end);
            self.holds_on_entry(leaves_then, target) && self.holds(stays, self.loops[target].header, &[is_early])
        })?;
        open.last_mut()?.count = Count::Exact(count);
        Some(Count::Exact(count))
    }

    fn count_exit(&mut self, target: Loop, from: Block, is_sole: bool) -> Count {
        let Some(leaves) = self.exit_condition(target, from) else { return Count::Unknown };
        if self.is_zero(leaves) {
            return Count::Never;
        }
        if !self.runs_once_per_iteration(from, target) {
            return Count::Unknown;
        }
        let tests = match self.successors_inside(from, target)[..] {
            [only] => self.tests_passed(from, only),
            _ => Vec::new(),
        };
        match self.first_true(leaves, &Question { target, tests: &tests, is_sole_exit: is_sole }) {
            count @ (Count::Exact(_) | Count::Never) => count,
            count => self.simulate(leaves, target).map_or(count, |first| Count::Exact(self.int(COUNTER_BITS, first))),
        }
    }

    /// The count of several conditions, any of which ends the loop.
    pub(super) fn earliest(&mut self, counts: &[Count]) -> Count {
        let (mut limits, mut hopes, mut conditions, mut is_complete) = (Vec::new(), Vec::new(), Vec::new(), true);
        for &count in counts {
            limits.extend(count.at_most());
            match count {
                Count::Never => {}
                Count::Exact(count) if self.is_zero(count) => return Count::Exact(count),
                Count::Exact(count) => hopes.push(count),
                Count::Predicated { count, condition } => {
                    hopes.push(count);
                    conditions.push(condition);
                }
                Count::AtMost(_) | Count::Unknown => is_complete = false,
            }
        }
        match self.least(&hopes).filter(|_| is_complete) {
            None if is_complete => Count::Never,
            None => self.least(&limits).map_or(Count::Unknown, Count::AtMost),
            Some(count) if conditions.is_empty() => Count::Exact(count),
            Some(count) => Count::Predicated { count, condition: self.all(&conditions) },
        }
    }

    /// The least of some unsigned numbers of any widths.
    fn least(&mut self, numbers: &[Expr]) -> Option<Expr> {
        let bits = numbers.iter().map(|&number| self.bits(number)).max()?;
        let numbers: Vec<_> = numbers.iter().map(|&number| self.resize(number, bits, Sign::Unsigned)).collect();
        Some(self.apply(Func::Min(Sign::Unsigned), bits, &numbers))
    }

    fn has_instruction(&self, target: Loop, is_wanted: impl Fn(&Op) -> bool) -> bool {
        let mut insts = self.loops[target].blocks.iter().flat_map(|&block| &self.function[block].insts);
        insts.any(|&inst| is_wanted(&self.function[inst].op))
    }

    /// Whether running forever would be undefined: the loop must progress, and does nothing observable.
    pub(super) fn must_end(&self, target: Loop) -> bool {
        let is_marked = self.loops[target].latch.is_some_and(|latch| self.function[latch].hints.must_progress);
        let is_observable = |op: &Op| {
            matches!(op, Op::Call(_) | Op::Opaque(_)) && op.effects().intersects(Effects::WRITES | Effects::LEAVES)
        };
        (is_marked || self.function.attributes.contains(Attributes::MUST_PROGRESS))
            && !self.has_instruction(target, is_observable)
    }

    /// Whether each iteration gets to a back edge or an exit.
    pub(super) fn iterations_end(&mut self, target: Loop) -> bool {
        let (function, loops, dominators) = (self.function, self.loops, &self.analyses.dominators);
        let is_irreducible = |&block: &Block| {
            let goes_back = |&&succ: &&Block| dominators.rank(succ) <= dominators.rank(block);
            function[block].succs.iter().filter(goes_back).any(|&succ| !dominators.dominates(succ, block))
        };
        !self.has_instruction(target, |op| op.effects().contains(Effects::LEAVES))
            && !loops[target].blocks.iter().any(is_irreducible)
            && loops[target].children.iter().all(|&child| self.always_ends(child))
    }

    /// Whether each run of the loop takes an exit.
    pub fn always_ends(&mut self, target: Loop) -> bool {
        let ends = |scev: &mut Self| scev.counts(target).symbolic_max.is_some() && scev.iterations_end(target);
        self.must_end(target) || self.within_budget(ends).unwrap_or(false)
    }
}
