//! The first iteration in which a condition on affine values holds.

use super::count::Count;
use super::fold::{log2, pow2, trailing_zeros};
use super::logic::{AND, OR};
use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{BinOp, Int, IntPred, Loop, Op, Sign, Value};

/// The most alternatives of one condition that are counted.
const MAX_ALTERNATIVES: usize = 8;

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub target: Loop,
    /// Comparisons that are not poison while the condition is false, so that their flags hold.
    pub tests: &'a [Value],
    /// Nothing but this condition makes the loop take an exit.
    pub is_sole_exit: bool,
}

/// One side of a comparison.
#[derive(Clone, Copy)]
struct Mover {
    whole: Expr,
    start: Expr,
    step: Expr,
}

/// A loop that runs while `low < high`, or while `low <= high`.
#[derive(Clone, Copy)]
struct Race {
    low: Mover,
    high: Mover,
    sign: Sign,
    is_inclusive: bool,
}

/// The inverse of an odd number. Each round of Newton's method doubles the correct bits.
pub fn inverse(odd: &Int) -> Int {
    let two = Int::new(odd.bits(), 2);
    (0..=odd.bits().ilog2()).fold(odd.clone(), |guess, _| guess.mul(&two.sub(&odd.mul(&guess))))
}

impl Scev<'_> {
    pub(super) fn first_true(&mut self, condition: Expr, question: &Question) -> Count {
        if self.is_invariant(condition, question.target) {
            return match self.as_constant(condition) {
                Some(int) if int.is_zero() => Count::Never,
                None if !self.is_inevitable(question) => Count::Unknown,
                _ => Count::Exact(self.int(COUNTER_BITS, 0)),
            };
        }
        let shared = Question { is_sole_exit: false, ..*question };
        match self.node(condition).clone() {
            Node::Apply(OR, parts) if parts.len() <= MAX_ALTERNATIVES => self.first_of(&parts, &shared),
            Node::Apply(AND, parts) if parts.len() <= MAX_ALTERNATIVES => {
                let alone = Question { tests: &[], ..shared };
                let counts: Vec<_> = parts.iter().map(|&part| self.first_true(part, &alone)).collect();
                let agree = counts.iter().all(|&count| count == counts[0] && count.exact().is_some());
                if agree { counts[0] } else { Count::Unknown }
            }
            Node::Apply(Func::Compare(pred), args) => self.first_comparison(pred, args[0], args[1], question),
            _ => Count::Unknown,
        }
    }

    /// Each alternative matters only while the simpler ones are false.
    fn first_of(&mut self, parts: &[Expr], question: &Question) -> Count {
        let mut parts = parts.to_vec();
        parts.sort_by_key(|&part| self.size(part));
        let (mut counts, mut excluded) = (Vec::new(), Vec::new());
        for part in parts {
            let simpler = self.assuming(part, &excluded);
            let (count, absent) = (self.first_true(simpler, question), self.not(part));
            let may_be_implied = count.exact().is_none() && self.is_computable(part, question.target);
            let is_implied = may_be_implied && self.holds(absent, self.loops[question.target].header, &excluded);
            counts.push(if is_implied { Count::Never } else { count });
            excluded.push(absent);
        }
        // A certain limit is worth more than a hope of the exact count.
        if counts.iter().any(|count| count.at_most().is_some()) {
            counts
                .iter_mut()
                .filter(|count| matches!(count, Count::Predicated { .. }))
                .for_each(|count| *count = Count::Unknown);
        }
        self.earliest(&counts)
    }

    /// Whether the program would be undefined if the condition never held.
    pub(super) fn is_inevitable(&mut self, question: &Question) -> bool {
        question.is_sole_exit && self.must_end(question.target) && self.iterations_end(question.target)
    }

    pub(super) fn holds_on_entry(&mut self, goal: Expr, target: Loop) -> bool {
        self.holds(goal, self.loops[target].header, &[])
    }

    /// `count`, provided that the invariant `condition` holds.
    pub(super) fn provided(&mut self, count: Expr, condition: Expr, target: Loop) -> Count {
        match self.is_zero(condition) {
            true => Count::Unknown,
            false if self.holds_on_entry(condition, target) => Count::Exact(count),
            false => Count::Predicated { count, condition },
        }
    }

    fn mover(&mut self, whole: Expr, target: Loop) -> Option<Mover> {
        self.affine_in(whole, target).map(|(start, step)| Mover { whole, start, step })
    }

    fn first_comparison(&mut self, pred: IntPred, a: Expr, b: Expr, question: &Question) -> Count {
        let (Some(x), Some(y)) = (self.mover(a, question.target), self.mover(b, question.target)) else {
            let on_curve = self.first_on_curve(pred, a, b, question);
            return on_curve.or_else(|| self.approach(pred, a, b, question)).unwrap_or(Count::Unknown);
        };
        match pred.sign() {
            None if pred == IntPred::Eq => self.first_equal(x, y, question),
            None => {
                let (same, moves) = (self.compare(IntPred::Eq, x.start, y.start), self.compare(pred, x.step, y.step));
                let count = self.indicator(same, COUNTER_BITS);
                self.provided(count, moves, question.target)
            }
            Some(sign) if pred == IntPred::less(sign) => {
                self.race(Race { low: y, high: x, sign, is_inclusive: true }, question)
            }
            Some(sign) => self.race(Race { low: x, high: y, sign, is_inclusive: false }, question),
        }
    }

    /// When an ordering of affine values comes to hold, if nothing wraps and it did not hold one step before the start.
    pub(super) fn guess_crossing(&mut self, condition: Expr, target: Loop) -> Option<Expr> {
        let (Func::Compare(pred), [a, b]) = self.application(condition)? else { return None };
        let is_inclusive = pred == IntPred::less(pred.sign()?);
        let gap = if is_inclusive { self.sub(a, b) } else { self.sub(b, a) };
        let (gap, step) = self.affine_in(gap, target).filter(|_| self.bits(gap) <= COUNTER_BITS)?;
        let speed = self.scale(step, -1);
        let late = self.add(gap, speed);
        let late = self.offset(late, -i32::from(!is_inclusive));
        self.as_constant(speed).is_some_and(|speed| !speed.is_negative()).then(|| self.udiv(late, speed))
    }

    /// The step of `mover` as a signed number one bit wider, if flags rule out that it wraps.
    fn promised_step(&mut self, mover: Mover, sign: Sign, question: &Question) -> Option<Expr> {
        let bits = self.bits(mover.whole) + 1;
        if self.is_zero(mover.step) {
            return Some(self.int(bits, 0));
        }
        let function = self.function;
        let operands = |test: &Value| match function[*test].op {
            Op::ICmp(_) => function[*test].args.to_vec(),
            _ => vec![*test],
        };
        question.tests.iter().flat_map(operands).find_map(|operand| {
            let e = self.expr(operand);
            (self.bits(e) + 1 == bits && self.mover(e, question.target)?.step == mover.step).then_some(())?;
            let wide = self.extended(operand, bits, sign);
            (e == mover.whole).then_some(self.affine_in(wide, question.target)?.1)
        })
    }

    /// Whether some compared value would be poison before one with this step came round again.
    fn cannot_circle(&mut self, step: Expr, question: &Question) -> bool {
        let (function, backwards) = (self.function, self.scale(step, -1));
        let operands: Vec<_> = question.tests.iter().flat_map(|&test| &function[test].args).copied().collect();
        operands.into_iter().any(|operand| {
            let e = self.expr(operand);
            let mover = self.mover(e, question.target).filter(|mover| [step, backwards].contains(&mover.step));
            mover.is_some_and(|mover| {
                [Sign::Unsigned, Sign::Signed].iter().any(|&sign| self.promised_step(mover, sign, question).is_some())
            })
        })
    }

    /// Solves `step * k = distance` modulo `2^bits`.
    fn first_equal(&mut self, x: Mover, y: Mover, question: &Question) -> Count {
        let target = question.target;
        let (mut step, mut distance) = (self.sub(x.step, y.step), self.sub(y.start, x.start));
        let goes_down = self.compare_imm(IntPred::Slt, step, 0);
        if self.holds_on_entry(goes_down, target) {
            (step, distance) = (self.scale(step, -1), self.scale(distance, -1));
        }
        let Some(stride) = self.as_constant(step).filter(|stride| !stride.is_zero()) else {
            let moves = self.compare_imm(IntPred::Sgt, step, 0);
            let (count, rest) = (self.udiv(distance, step), self.urem(distance, step));
            let lands = self.compare_imm(IntPred::Eq, rest, 0);
            let condition = if self.must_land(step, question) { moves } else { self.all(&[moves, lands]) };
            return self.provided(count, condition, target);
        };
        if stride.is_one() {
            return Count::Exact(distance);
        }
        let (bits, zeros) = (stride.bits(), trailing_zeros(&stride));
        let (quotient, rest) = self.divide(distance, step);
        if self.is_zero(rest) {
            let fits = self.compare_imm(IntPred::Ult, quotient, pow2(bits - zeros));
            let fits = zeros == 0 || self.holds_on_entry(fits, target);
            return Count::Exact(if fits { quotient } else { self.low_bits(quotient, bits - zeros) });
        }
        if self.must_land(step, question) {
            return Count::Exact(self.udiv(distance, step));
        }
        let unit = self.int(bits, pow2(zeros));
        let (units, missed) = (self.udiv(distance, unit), self.low_bits(distance, zeros));
        let odd = Int::new(bits, stride.unsigned() >> zeros as usize);
        let count = self.scale(units, inverse(&odd).value(Sign::Unsigned));
        let (count, lands) = (self.low_bits(count, bits - zeros), self.compare_imm(IntPred::Eq, missed, 0));
        match self.is_zero(lands) {
            true => Count::Never,
            false if self.is_inevitable(question) => Count::Exact(count),
            false => self.provided(count, lands, target),
        }
    }

    /// Whether stepping over the limit would lead to undefined behaviour.
    fn must_land(&mut self, step: Expr, question: &Question) -> bool {
        question.is_sole_exit
            && question.tests.len() == 1
            && self.cannot_circle(step, question)
            && self.iterations_end(question.target)
    }

    fn race(&mut self, race: Race, question: &Question) -> Count {
        let (Race { low, high, sign, is_inclusive }, target) = (race, question.target);
        let speed = self.sub(low.step, high.step);
        let less = IntPred::less(sign);
        let runs = self.compare(if is_inclusive { less.swapped().inverse() } else { less }, low.start, high.start);
        if self.is_zero(runs) {
            return Count::Exact(self.int_like(speed, 0));
        }
        let safe = self.stays_in_range(race, speed);
        let is_safe = self.holds(safe, self.loops[target].header, &[runs]);
        let condition = match is_safe {
            true => self.truth(true),
            false => self.closes_by_promise(race, speed, question).unwrap_or(safe),
        };
        if self.is_zero(condition) {
            return Count::Unknown;
        }
        let count = self.steps_to_pass(race, speed, runs, target);
        self.provided(count, condition, target)
    }

    /// A condition under which the two sides approach each other and pass without wrapping.
    fn stays_in_range(&mut self, race: Race, speed: Expr) -> Expr {
        let Race { low, high, sign, is_inclusive } = race;
        let fall = self.scale(high.step, -1);
        let mut parts = vec![self.compare_imm(IntPred::Sgt, speed, 0)];
        for (step, other, limit, op) in
            [(low.step, fall, high.start, BinOp::Add), (fall, low.step, low.start, BinOp::Sub)]
        {
            if self.is_zero(step) {
                continue;
            }
            parts.push(self.compare_imm(IntPred::Sge, step, 0));
            // The last value that runs is short of the limit by this much.
            let mut slack = self.int_like(step, !is_inclusive);
            if self.is_zero(other) && self.as_constant(step).is_some_and(|step| !step.is_one()) {
                let gap = self.sub(high.start, low.start);
                let gap = self.sub(gap, slack);
                let rest = self.urem(gap, step);
                slack = self.add(slack, rest);
            }
            let overshoot = self.sub(step, slack);
            let wraps = self.apply(Func::Overflow(op, sign), 1, &[limit, overshoot]);
            parts.push(self.not(wraps));
        }
        self.all(&parts)
    }

    /// A weaker condition, where wrapping would be undefined.
    fn closes_by_promise(&mut self, race: Race, speed: Expr, question: &Question) -> Option<Expr> {
        let steps =
            self.promised_step(race.low, race.sign, question).zip(self.promised_step(race.high, race.sign, question));
        let has_fixed_side = self.is_zero(race.low.step) || self.is_zero(race.high.step);
        let Some((low_step, high_step)) = steps else {
            // A stride of 2^n that wraps meets the same values again, and so never ends.
            let is_periodic = self.as_constant(speed).is_some_and(|speed| log2(&speed).is_some());
            return (has_fixed_side && is_periodic && self.is_inevitable(question)).then(|| self.truth(true));
        };
        // Values that stand still or move apart would go on forever, or until they are poison.
        if has_fixed_side && self.is_inevitable(question) {
            return Some(self.truth(true));
        }
        let bits = self.bits(low_step) + 1;
        let (low_step, high_step) =
            (self.resize(low_step, bits, Sign::Signed), self.resize(high_step, bits, Sign::Signed));
        let exact = self.sub(low_step, high_step);
        let closes = [self.compare_imm(IntPred::Sgt, exact, 0), self.compare_imm(IntPred::Slt, exact, pow2(bits - 2))];
        Some(self.all(&closes))
    }

    /// How many steps of `speed` take the low side past the high one. `runs` says whether any is needed.
    fn steps_to_pass(&mut self, race: Race, speed: Expr, runs: Expr, target: Loop) -> Expr {
        let Race { low, high, sign, is_inclusive } = race;
        let gap = self.sub(high.start, low.start);
        let reach = self.offset(gap, -i32::from(!is_inclusive));
        // A rotated loop tests one step late, and its guard has tested the step before.
        let late = self.add(reach, speed);
        let bits = self.bits(gap);
        if self.as_constant(speed).is_some() {
            let wide = [high.start, low.start].map(|start| self.resize(start, bits + 2, sign));
            let (exact, stride) = (self.sub(wide[0], wide[1]), self.resize(speed, bits + 2, Sign::Unsigned));
            let exact = self.add(exact, stride);
            let exact = self.offset(exact, -i32::from(!is_inclusive));
            let fits = self.compare_imm(IntPred::Ult, exact, pow2(bits));
            if self.holds_on_entry(fits, target) {
                return self.udiv(late, speed);
            }
        }
        if self.is_one(speed) && !is_inclusive {
            let end = self.max(sign, low.start, high.start);
            return self.sub(end, low.start);
        }
        let mut whole_steps = self.udiv(reach, speed);
        if is_inclusive {
            // One more step may not fit. An iteration number that saturates is never reached.
            whole_steps = self.resize(whole_steps, bits.max(COUNTER_BITS), Sign::Unsigned);
            let top = self.int_like(whole_steps, -2);
            whole_steps = self.min(Sign::Unsigned, whole_steps, top);
        }
        let (steps, none) = (self.offset(whole_steps, 1), self.int_like(whole_steps, 0));
        if self.holds_on_entry(runs, target) { steps } else { self.select(runs, steps, none) }
    }
}
