//! Sums over a loop's iterations, of terms that may be switched on in only some of them.

use super::fold::{log2, pow2};
use super::{COUNTER_BITS, Expr, Func, Scev};
use crate::ir::{Int, IntPred, Loop, Sign};
use itertools::Itertools;

/// The iterations in which a condition holds.
#[derive(Clone, Copy)]
enum Occurrences {
    Before(Expr),
    Once(Expr),
    Every { first: Expr, period: Expr },
}

impl Scev<'_> {
    /// The sum of `term` over the iterations before the current one.
    pub(super) fn running_sum(&mut self, term: Expr, target: Loop) -> Option<Expr> {
        let mut total = self.int_like(term, 0);
        let mut rest = term;
        // A counter's restarts are known from its equation, and would be lost in its closed form.
        for phi in self.phis_in(term, target)? {
            let Some(restart) = self.evolution(phi)?.restart else { continue };
            let goes_on = self.not(restart.condition);
            let (with, without) = (self.assuming(rest, &[restart.condition]), self.assuming(rest, &[goes_on]));
            let extra = self.sub(with, without);
            let when = Occurrences::Every { first: restart.first, period: restart.period };
            if let Some(sum) = self.sum_over(extra, when, target) {
                (total, rest) = (self.add(total, sum), without);
            }
        }
        let rest = self.solved(rest, target)?;
        let mut rest = self.extremes_as_selects(rest, target);
        let atoms = self.terms(rest).1.into_iter().flat_map(|term| self.factors(term.0));
        let conditions = atoms.filter_map(|atom| self.indicated(atom)).filter(|&e| !self.is_invariant(e, target));
        for condition in conditions.unique().collect_vec() {
            let (condition, when) = self.occurrences(condition, target)?;
            let otherwise = self.not(condition);
            let (with, without) = (self.assuming(rest, &[condition]), self.assuming(rest, &[otherwise]));
            let extra = self.sub(with, without);
            let sum = self.sum_over(extra, when, target)?;
            (total, rest) = (self.add(total, sum), without);
        }
        let sum = self.polynomial_sum(rest, target)?;
        Some(self.add(total, sum))
    }

    /// `e` with each minimum or maximum of two that changes in the loop written as a choice.
    pub(super) fn extremes_as_selects(&mut self, e: Expr, target: Loop) -> Expr {
        self.rewrite(e, &mut |scev, part| {
            let (func @ (Func::Min(sign) | Func::Max(sign)), [a, b]) = scev.application(part)? else { return None };
            (scev.bits(part) > 1 && !scev.is_invariant(part, target)).then_some(())?;
            let is_less = scev.compare(IntPred::less(sign), a, b);
            let (taken, other) = if func == Func::Min(sign) { (a, b) } else { (b, a) };
            let (chosen, change) = (scev.indicator(is_less, scev.bits(a)), scev.sub(taken, other));
            let change = scev.mul(chosen, change);
            Some(scev.add(other, change))
        })
    }

    fn polynomial_sum(&mut self, term: Expr, target: Loop) -> Option<Expr> {
        let mut parts = self.recurrence_in(term, target)?;
        parts.insert(0, self.int_like(term, 0));
        Some(self.recurrence(target, &parts))
    }

    fn sum_over(&mut self, term: Expr, when: Occurrences, target: Loop) -> Option<Expr> {
        let (degree, bits) = (self.recurrence_in(term, target)?.len() - 1, self.bits(term));
        let (k, zero) = (self.iteration(target, COUNTER_BITS), self.int(bits, 0));
        let (first, sum) = match when {
            Occurrences::Before(end) => {
                let (sum, steps) = (self.polynomial_sum(term, target)?, self.min(Sign::Unsigned, k, end));
                return Some(self.at_iteration(sum, target, steps));
            }
            Occurrences::Once(first) => (first, self.at_iteration(term, target, first)),
            Occurrences::Every { first, period } => {
                let since = self.sub(k, first);
                let since = self.offset(since, -1);
                let repeats = self.udiv(since, period);
                let count = self.offset(repeats, 1);
                // Newton's series over the occurrences. A sample that is never reached gets the weight 0.
                let sample = |index: usize| {
                    let later = self.scale(period, index);
                    let iteration = self.add(first, later);
                    self.at_iteration(term, target, iteration)
                };
                let (mut differences, mut sum) = ((0..=degree).map(sample).collect_vec(), zero);
                for order in 1..=degree as u32 + 1 {
                    let weight = self.choose(count, order, bits);
                    let part = self.mul(differences[0], weight);
                    sum = self.add(sum, part);
                    differences = differences.windows(2).map(|pair| self.sub(pair[1], pair[0])).collect();
                }
                (first, sum)
            }
        };
        let has_begun = self.compare(IntPred::Ult, first, k);
        Some(self.select(has_begun, sum, zero))
    }

    /// When the condition or its negation, whichever is returned, holds.
    fn occurrences(&mut self, condition: Expr, target: Loop) -> Option<(Expr, Occurrences)> {
        let (Func::Compare(pred), [a, b]) = self.application(condition)? else { return None };
        let Some(sign) = pred.sign() else {
            let (a, b) = if self.is_invariant(a, target) { (b, a) } else { (a, b) };
            let equal = self.compare(IntPred::Eq, a, b);
            return Some((equal, self.residue_class(a, b, target).or_else(|| self.meeting(equal, a, b, target))?));
        };
        let (x, y) = (self.steady_step(a, sign, target)?, self.steady_step(b, sign, target)?);
        let is_rising = x.value(Sign::Signed) > y.value(Sign::Signed);
        let early = if is_rising == (pred == IntPred::less(sign)) { condition } else { self.not(condition) };
        let late = self.not(early);
        Some((early, Occurrences::Before(self.first_iteration(late, target)?)))
    }

    /// The constant step of `e`, if it does not wrap while the loop runs.
    fn steady_step(&mut self, e: Expr, sign: Sign, target: Loop) -> Option<Int> {
        let (start, step) = self.affine_in(e, target)?;
        let args = [start, self.resize(step, self.bits(e) + 1, Sign::Signed), self.iteration(target, COUNTER_BITS)];
        let wraps = self.apply(Func::Overshoots(sign), 1, &args);
        let stays = self.not(wraps);
        self.as_constant(step).filter(|step| step.is_zero() || self.holds_on_entry(stays, target))
    }

    /// When two values are equal whose difference moves by an odd step, and so takes each value once per turn.
    fn meeting(&mut self, equal: Expr, a: Expr, b: Expr, target: Loop) -> Option<Occurrences> {
        let (bits, difference) = (self.bits(a), self.sub(a, b));
        let step = self.affine_in(difference, target)?.1;
        (self.as_constant(step).is_some() && self.trailing_zeros(step) == 0).then_some(())?;
        let (first, k) = (self.first_iteration(equal, target)?, self.iteration(target, COUNTER_BITS));
        Some(match self.bounds(k, Sign::Unsigned).high < pow2(bits) {
            true => Occurrences::Once(first),
            false => Occurrences::Every { first, period: self.int(COUNTER_BITS, pow2(bits)) },
        })
    }

    /// When `counter % modulus == residue`.
    fn residue_class(&mut self, remainder: Expr, residue: Expr, target: Loop) -> Option<Occurrences> {
        let (Func::Rem(Sign::Unsigned), [counter, modulus]) = self.application(remainder)? else { return None };
        let (start, step) = self.affine_in(counter, target)?;
        let is_fixed = self.is_invariant(modulus, target) && self.is_invariant(residue, target);
        (is_fixed && self.is_one(step) && self.bits(counter) <= COUNTER_BITS).then_some(())?;
        if self.as_constant(modulus).is_none_or(|modulus| log2(&modulus).is_none()) {
            self.steady_step(counter, Sign::Unsigned, target)?;
        }
        let is_possible = self.compare(IntPred::Ult, residue, modulus);
        self.holds_on_entry(is_possible, target).then_some(())?;
        let now = self.urem(start, modulus);
        let (ahead, is_past) = (self.sub(residue, now), self.compare(IntPred::Ult, residue, now));
        let next_round = self.add(ahead, modulus);
        let first = self.select(is_past, next_round, ahead);
        let [first, period] = [first, modulus].map(|e| self.resize(e, COUNTER_BITS, Sign::Unsigned));
        Some(Occurrences::Every { first, period })
    }
}
