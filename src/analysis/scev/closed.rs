//! Closed forms for header phis that are no polynomials.

use super::cache::Key;
use super::crossing::Question;
use super::fold::{log2, pow2};
use super::recurrence::Carried;
use super::values::MAX_SIZE;
use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{BinOp, Int, IntPred, Loop, Sign, Value};
use dashu_int::IBig;
use itertools::Itertools;

/// The most phis that one closed form may depend on.
const MAX_PHIS: usize = 8;
const MAX_PERIOD: usize = 8;
/// The largest matrix of a linear recurrence, with the rows for constants and counters.
const MAX_ORDER: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Form {
    /// Multiplied by an invariant, perhaps with one added.
    Geometric,
    Shift,
    /// One of several values that depend on each other linearly.
    Coupled,
    Periodic,
    Modular,
    /// Another value, one iteration late.
    Lagging,
    /// Moves by a fixed step and then stays.
    Saturating,
    /// A sum whose terms switch on or off.
    Piecewise,
}

/// A counter that goes back to a fixed value in iterations `first`, `first + period` and so on.
#[derive(Clone, Copy)]
pub struct Restart {
    pub condition: Expr,
    pub first: Expr,
    pub period: Expr,
}

#[derive(Clone, Copy)]
pub struct Evolution {
    pub form: Form,
    /// The phi in terms of the iteration number and invariants.
    pub closed: Expr,
    pub restart: Option<Restart>,
}

impl Form {
    fn of(self, closed: Expr) -> Evolution {
        Evolution { form: self, closed, restart: None }
    }
}

impl Scev<'_> {
    /// How a header phi whose expression is a leaf changes.
    pub fn evolution(&mut self, phi: Value) -> Option<Evolution> {
        let target = self.loop_of_phi(phi)?;
        self.counts(target);
        if let Some(&known) = self.cache.evolutions.get(&phi) {
            return known;
        }
        let found = self.within_budget(|scev| scev.classify(phi, target))?;
        let found = found.filter(|found| self.size(found.closed) <= 2 * MAX_SIZE);
        self.cache.log.push(Key::Evolution(phi));
        self.cache.evolutions.insert(phi, found);
        found
    }

    /// `e` in terms of the loop's iteration number and invariants.
    pub fn solved(&mut self, e: Expr, target: Loop) -> Option<Expr> {
        let mut pairs = Vec::new();
        for phi in self.phis_in(e, target)? {
            pairs.push((self.opaque(phi), self.evolution(phi)?.closed));
        }
        Some(self.substitute(e, &pairs))
    }

    /// The header phis among the leaves of `e`; `None` if it changes in the loop by anything else but counting.
    pub fn phis_in(&self, e: Expr, target: Loop) -> Option<Vec<Value>> {
        let unexplained = self.leaves(e).iter().filter(|&&leaf| !self.is_computable(leaf, target));
        let as_phi = |&leaf: &Expr| match *self.node(leaf) {
            Node::Value(value) if self.loop_of_phi(value) == Some(target) => Some(value),
            _ => None,
        };
        unexplained.map(as_phi).collect()
    }

    /// The equations of `phi`, first, and of all the phis that it depends on.
    fn system(&mut self, phi: Value, target: Loop) -> Option<Vec<Carried>> {
        let (mut phis, mut system) = (vec![phi], Vec::new());
        while let Some(&next) = phis.get(system.len()) {
            let carried = self.carried(next).filter(|carried| self.bits(carried.leaf) <= COUNTER_BITS)?;
            phis.extend(self.phis_in(carried.next, target)?);
            phis = phis.into_iter().unique().collect();
            (phis.len() <= MAX_PHIS).then_some(())?;
            system.push(Carried { next: self.on_back_edge(carried.next, target), ..carried });
        }
        Some(system)
    }

    fn classify(&mut self, phi: Value, target: Loop) -> Option<Evolution> {
        let system = self.system(phi, target)?;
        let own = system[0];
        let is_coupled = system[1..].iter().any(|other| self.mentions(other.next, own.leaf));
        let alone = if is_coupled { None } else { self.classify_alone(own, target) };
        alone.or_else(|| self.periodic(&system, target)).or_else(|| self.linear(&system, target))
    }

    fn classify_alone(&mut self, own: Carried, target: Loop) -> Option<Evolution> {
        if !self.mentions(own.next, own.leaf) {
            let next = self.solved(own.next, target)?;
            return Some(Form::Lagging.of(self.delayed(own.start, next, target)));
        }
        let step = self.sub(own.next, own.leaf);
        if !self.mentions(step, own.leaf) {
            let total = self.running_sum(step, target)?;
            return Some(Form::Piecewise.of(self.add(own.start, total)));
        }
        let is_autonomous = self.leaves(own.next).iter().all(|&e| e == own.leaf || self.is_invariant(e, target));
        is_autonomous.then_some(())?;
        self.shifted(own, target).or_else(|| self.remainder(own, target)).or_else(|| self.switching(own, target))
    }

    /// `first` in iteration 0, and then what `e` was in the iteration before.
    fn delayed(&mut self, first: Expr, e: Expr, target: Loop) -> Expr {
        let k = self.iteration(target, COUNTER_BITS);
        let before = match self.recurrence_in(e, target) {
            Some(parts) => {
                let parts = self.one_iteration_earlier(parts);
                self.recurrence(target, &parts)
            }
            None => {
                let earlier = self.offset(k, -1);
                self.at_iteration(e, target, earlier)
            }
        };
        let is_first = self.compare_imm(IntPred::Eq, k, 0);
        self.select(is_first, first, before)
    }

    /// The direction and the amount by which the phi is shifted, where `None` is left, and what is then added.
    pub(super) fn shift_step(&mut self, own: Carried) -> Option<(Option<Sign>, Expr, Expr)> {
        let zero = self.int_like(own.leaf, 0);
        match self.application(own.next) {
            Some((Func::ShiftRight(sign), [x, by])) if x == own.leaf && !self.mentions(by, x) => {
                Some((Some(sign), by, zero))
            }
            Some((Func::Div(Sign::Unsigned), [x, divisor])) if x == own.leaf => {
                Some((Some(Sign::Unsigned), self.int_like(x, log2(&self.as_constant(divisor)?)?), zero))
            }
            _ => {
                let (factor, added) = self.divide(own.next, own.leaf);
                let by = log2(&self.as_constant(factor)?).filter(|&by| by > 0 && !self.mentions(added, own.leaf))?;
                Some((None, self.int_like(zero, by), added))
            }
        }
    }

    fn shifted(&mut self, own: Carried, target: Loop) -> Option<Evolution> {
        let (bits, (direction, by, added)) = (self.bits(own.leaf), self.shift_step(own)?);
        let (k, width) = (self.iteration(target, COUNTER_BITS), self.int(COUNTER_BITS, bits));
        let by = self.resize(by, COUNTER_BITS, Sign::Unsigned);
        let amount = match self.is_one(by) {
            true => k,
            false => {
                let (k, by) = (self.min(Sign::Unsigned, k, width), self.min(Sign::Unsigned, by, width));
                self.mul(k, by)
            }
        };
        if let Some(sign) = direction {
            return Some(Form::Shift.of(self.binary(Func::ShiftRight(sign), own.start, amount)));
        }
        let spacing = self.as_constant(by)?.to_u64()? as usize;
        let comb = self.int(bits, (0..bits).step_by(spacing).map(pow2).sum::<IBig>());
        let factor = self.apply(Func::Pow2, bits, &[amount]);
        let vacated = self.offset(factor, -1);
        let copies = self.binary(Func::And, vacated, comb);
        let (moved, filled) = (self.mul(own.start, factor), self.mul(added, copies));
        Some(Form::Shift.of(self.add(moved, filled)))
    }

    /// `(x + step) % modulus`.
    fn remainder(&mut self, own: Carried, target: Loop) -> Option<Evolution> {
        let (Func::Rem(Sign::Unsigned), [sum, modulus]) = self.application(own.next)? else { return None };
        let step = self.sub(sum, own.leaf);
        (self.is_invariant(step, target) && self.is_invariant(modulus, target)).then_some(())?;
        let second = self.substitute(own.next, &[(own.leaf, own.start)]);
        let is_reduced = self.compare(IntPred::Ult, own.start, modulus);
        let is_reduced = self.holds_on_entry(is_reduced, target);
        let from = if is_reduced { own.start } else { second };
        let value = if self.as_constant(modulus).is_some_and(|modulus| log2(&modulus).is_some()) {
            let unreduced = self.recurrence(target, &[from, step]);
            self.urem(unreduced, modulus)
        } else {
            let last = self.offset(modulus, -1);
            let wraps = self.apply(Func::Overflow(BinOp::Add, Sign::Unsigned), 1, &[last, step]);
            let [from, step, wide] = [from, step, modulus].map(|e| self.resize(e, COUNTER_BITS, Sign::Unsigned));
            let limit = pow2(if self.is_one(step) { COUNTER_BITS - 1 } else { COUNTER_BITS / 2 });
            let is_safe = [self.not(wraps), self.compare_imm(IntPred::Ult, wide, limit)];
            let is_safe = self.all(&is_safe);
            self.holds_on_entry(is_safe, target).then_some(())?;
            let k = self.iteration(target, COUNTER_BITS);
            let (k, step) = (self.urem(k, wide), if self.is_one(step) { step } else { self.urem(step, wide) });
            let moved = self.mul(k, step);
            let unreduced = self.add(from, moved);
            let reduced = self.urem(unreduced, wide);
            self.resize(reduced, self.bits(modulus), Sign::Unsigned)
        };
        Some(Form::Modular.of(if is_reduced { value } else { self.delayed(own.start, value, target) }))
    }

    /// A choice between stepping on and either staying or going to a fixed value.
    fn switching(&mut self, own: Carried, target: Loop) -> Option<Evolution> {
        let next = self.extremes_as_selects(own.next, target);
        let atoms = self.terms(next).1.into_iter().flat_map(|term| self.factors(term.0));
        let conditions = atoms.filter_map(|atom| self.indicated(atom)).filter(|&e| !self.is_invariant(e, target));
        let condition = conditions.unique().exactly_one().ok()?;
        [condition, self.not(condition)].into_iter().find_map(|stops| {
            let goes_on = self.not(stops);
            let (then, stepped) = (self.assuming(next, &[stops]), self.assuming(next, &[goes_on]));
            let step = self.sub(stepped, own.leaf);
            let is_fixed = then == own.leaf || self.is_invariant(then, target);
            (is_fixed && self.is_invariant(step, target) && !self.is_zero(step)).then_some(())?;
            self.run_then_switch(own, step, stops, then, target)
        })
    }

    fn run_then_switch(
        &mut self,
        own: Carried,
        step: Expr,
        stops: Expr,
        then: Expr,
        target: Loop,
    ) -> Option<Evolution> {
        let mut run_from = |start: Expr| {
            let run = self.recurrence(target, &[start, step]);
            let stops = self.substitute(stops, &[(own.leaf, run)]);
            Some((run, self.first_iteration(stops, target)?))
        };
        let (run, first) = run_from(own.start)?;
        let again = if then == own.leaf { None } else { Some(run_from(then)?) };
        let k = self.iteration(target, COUNTER_BITS);
        let Some((rerun, length)) = again else {
            let steps = self.min(Sign::Unsigned, k, first);
            return Some(Form::Saturating.of(self.at_iteration(run, target, steps)));
        };
        // A period of 2^64 does not fit, and one that is shorter by one does not come round either.
        let longest = self.int(COUNTER_BITS, -2);
        let length = self.min(Sign::Unsigned, length, longest);
        let period = self.offset(length, 1);
        let since = self.sub(k, first);
        let since = self.offset(since, -1);
        let phase = self.urem(since, period);
        let (later, is_later) = (self.at_iteration(rerun, target, phase), self.compare(IntPred::Ult, first, k));
        let form = if self.is_one(period) { Form::Saturating } else { Form::Modular };
        let restart = Some(Restart { condition: stops, first, period });
        Some(Evolution { form, closed: self.select(is_later, later, run), restart })
    }

    /// The first iteration in which the condition holds, as a number of `COUNTER_BITS` bits.
    pub(super) fn first_iteration(&mut self, condition: Expr, target: Loop) -> Option<Expr> {
        let count = self.first_true(condition, &Question { target, tests: &[], is_sole_exit: false }).exact()?;
        (self.bits(count) <= COUNTER_BITS).then(|| self.resize(count, COUNTER_BITS, Sign::Unsigned))
    }

    /// Values that are back where they started after a few iterations, or that change only once.
    fn periodic(&mut self, system: &[Carried], target: Loop) -> Option<Evolution> {
        let is_counted = |leaf: &Expr| matches!(*self.node(*leaf), Node::Binomial(of, _) if of == target);
        (!system.iter().any(|carried| self.leaves(carried.next).iter().any(is_counted))).then_some(())?;
        let mut states = vec![system.iter().map(|carried| (carried.leaf, carried.start)).collect_vec()];
        let back_to = loop {
            let last = states.last()?;
            let state = system.iter().map(|carried| (carried.leaf, self.substitute(carried.next, last))).collect_vec();
            if let Some(earlier) = states.iter().position(|earlier| *earlier == state) {
                break earlier;
            }
            (states.len() < MAX_PERIOD && state.iter().all(|pair| self.size(pair.1) <= MAX_SIZE / 8)).then_some(())?;
            states.push(state);
        };
        let (k, period) = (self.iteration(target, COUNTER_BITS), self.int(COUNTER_BITS, states.len() - back_to));
        let since = self.offset(k, -IBig::from(back_to));
        let phase = self.urem(since, period);
        let mut closed = states.pop()?[0].1;
        for (index, state) in states.iter().enumerate().rev() {
            let (position, wanted) = if index < back_to { (k, index) } else { (phase, index - back_to) };
            let is_now = self.compare_imm(IntPred::Eq, position, wanted);
            closed = self.select(is_now, state[0].1, closed);
        }
        Some(Form::Periodic.of(closed))
    }

    /// A matrix times the vector of the phis, the binomials that feed them, and 1.
    fn linear(&mut self, system: &[Carried], target: Loop) -> Option<Evolution> {
        let bits = self.bits(system[0].leaf);
        let (zero, one) = (self.int(bits, 0), self.int(bits, 1));
        let degrees = system.iter().flat_map(|carried| self.leaves(carried.next)).map(|&leaf| match *self.node(leaf) {
            Node::Binomial(of, degree) if of == target => degree,
            _ => 0,
        });
        let mut rows = system.iter().map(|carried| (carried.leaf, carried.start, carried.next)).collect_vec();
        for degree in 1..=degrees.max()? {
            let binomial = self.intern(bits, Node::Binomial(target, degree));
            rows.push((binomial, zero, self.in_next_iteration(binomial, target, &[])));
        }
        (rows.len() <= MAX_ORDER && rows.iter().all(|row| self.bits(row.0) == bits)).then_some(())?;
        let mut matrix = Vec::new();
        for &(.., next) in &rows {
            let (mut rest, mut cells) = (next, Vec::new());
            for &(variable, ..) in &rows {
                let coefficient;
                (coefficient, rest) = self.divide(rest, variable);
                cells.push(coefficient);
            }
            cells.push(rest);
            cells.iter().all(|&cell| self.is_invariant(cell, target)).then_some(())?;
            matrix.push(cells);
        }
        let mut start = rows.iter().map(|row| row.1).collect_vec();
        if matrix.iter().any(|cells| cells[rows.len()] != zero) {
            matrix.push(rows.iter().map(|_| zero).chain([one]).collect());
            start.push(one);
        }
        let size = Some(start.len()).filter(|&size| size <= MAX_ORDER)?;
        let cells = matrix.iter().flat_map(|cells| &cells[..size]).copied();
        let args = [self.iteration(target, COUNTER_BITS)].into_iter().chain(start).chain(cells).collect_vec();
        let form = if rows.len() == 1 { Form::Geometric } else { Form::Coupled };
        Some(form.of(self.apply(Func::Power { size: size as u8, row: 0 }, bits, &args)))
    }

    /// The least and the greatest amount, read as signed, by which a header phi moves in one iteration.
    pub fn step_range(&mut self, phi: Value) -> Option<(Int, Int)> {
        let (latch, (_, next)) = (self.loops[self.loop_of_phi(phi)?].latch?, self.start_and_next(phi)?);
        let now = self.expr(phi);
        let mut choices = vec![self.expr(next)];
        if *self.node(choices[0]) == Node::Value(next) && self.loop_of_phi(next).is_none() {
            choices = self.function.incoming(next).map(|(_, choice)| self.expr(choice)).collect();
        }
        let ranges = choices.into_iter().map(|choice| {
            let step = self.sub(choice, now);
            self.range_at(step, Sign::Signed, latch)
        });
        let key = |int: &Int| int.value(Sign::Signed);
        ranges.reduce(|a, b| (std::cmp::min_by_key(a.0, b.0, key), std::cmp::max_by_key(a.1, b.1, key)))
    }
}
