//! The first iteration in which a comparison holds, where a side is not affine.

use super::count::Count;
use super::crossing::Question;
use super::fold::pow2;
use super::range::Span;
use super::recurrence::Carried;
use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{Int, IntPred, Loop, Op, Sign};
use dashu_int::IBig;
use dashu_int::ops::{SquareRoot, UnsignedAbs};
use itertools::Itertools;

/// The first number from `low` to `high` that passes a test which, once passed, stays passed.
fn bisect(mut low: IBig, mut high: IBig, passes: impl Fn(&IBig) -> bool) -> Option<IBig> {
    passes(&high).then_some(())?;
    while low < high {
        let middle: IBig = (&low + &high) / 2;
        if passes(&middle) { high = middle } else { low = middle + 1 }
    }
    Some(low)
}

impl Scev<'_> {
    pub(super) fn first_on_curve(&mut self, pred: IntPred, a: Expr, b: Expr, question: &Question) -> Option<Count> {
        let target = question.target;
        let (pred, a, b) = if self.is_invariant(a, target) { (pred.swapped(), b, a) } else { (pred, a, b) };
        self.is_invariant(b, target).then_some(())?;
        match self.phis_in(a, target).as_deref() {
            Some([]) => (self.constant_parabola(pred, a, b, target))
                .or_else(|| self.square(pred, a, b, target))
                .or_else(|| self.narrow_counter(pred, a, b, question)),
            Some(&[phi]) => {
                let own = self.carried(phi)?;
                let is_own = |e| self.leaves(e).iter().all(|&leaf| leaf == own.leaf || self.is_invariant(leaf, target));
                (is_own(a) && is_own(own.next)).then_some(())?;
                (self.shifted_out(own, pred, a, b, target))
                    .or_else(|| self.doubled(own, pred, a, b, target))
                    .or_else(|| self.settled(own, pred, a, b))
            }
            _ => None,
        }
    }

    /// All is constant: finds where the exact value first leaves those for which the comparison is false.
    fn constant_parabola(&mut self, pred: IntPred, a: Expr, b: Expr, target: Loop) -> Option<Count> {
        use IntPred::*;
        let (bits, sign) = (self.bits(a), pred.sign().unwrap_or(Sign::Unsigned));
        let limit = self.as_constant(b)?.value(sign);
        let parts: Option<Vec<_>> = self.recurrence_in(a, target)?.iter().map(|&e| self.as_constant(e)).collect();
        let parts = parts.filter(|parts| parts.len() <= 3)?;
        let part = |index: usize, sign| parts.get(index).map_or(IBig::ZERO, |int| int.value(sign));
        let (start, step, bend) = (part(0, sign), part(1, Sign::Signed), part(2, Sign::Signed));
        let Span { low, high } = Span::of_type(bits, sign);
        let staying = match pred {
            Eq if start > limit => Span::new(&limit + 1, &limit + pow2(bits) - 1),
            Eq => Span::new(&limit - pow2(bits) + 1, &limit - 1),
            Ne => Span::new(limit.clone(), limit.clone()),
            Ult | Slt => Span::new(limit.clone(), high),
            Ule | Sle => Span::new(&limit + 1, high),
            Ugt | Sgt => Span::new(low, limit.clone()),
            Uge | Sge => Span::new(low, &limit - 1),
        };
        let at = |k: &IBig| &start + &step * k + &bend * k * (k - 1) / 2;
        let is_outside = |k: &IBig| !(&staying.low..=&staying.high).contains(&&at(k));
        let turn = if step.signum() * bend.signum() < IBig::ZERO { -&step / &bend + 1 } else { IBig::ZERO };
        let first = (bisect(IBig::ZERO, IBig::ZERO, is_outside))
            .or_else(|| bisect(IBig::ZERO, turn.clone(), is_outside))
            .or_else(|| bisect(turn, pow2(COUNTER_BITS) - 1, is_outside))?;
        let ends = crate::ir::fold::compare(pred, &Int::new(bits, at(&first)), &Int::new(bits, limit));
        (ends && first < pow2(COUNTER_BITS)).then(|| Count::Exact(self.int(COUNTER_BITS, first)))
    }

    /// The square of a counter passes a limit.
    fn square(&mut self, pred: IntPred, a: Expr, limit: Expr, target: Loop) -> Option<Count> {
        let (bits, sign) = (self.bits(a), pred.sign()?);
        let (first, step, bend) = self.recurrence_in(a, target)?.into_iter().collect_tuple()?;
        let (two, doubled) = (self.int(bits, 2), self.offset(step, -1));
        let (root, rest) = self.divide(doubled, two);
        (bits > 2 && bend == two && self.is_zero(rest) && self.mul(root, root) == first).then_some(())?;
        let last = self.last_below(pred, limit)?;
        let largest = IBig::from(Span::of_type(bits, sign).high.unsigned_abs().sqrt());
        let fits =
            [self.compare_imm(IntPred::Ult, last, &largest * &largest), self.compare_imm(IntPred::Ule, root, largest)];
        let (fits, last_root) = (self.all(&fits), self.apply(Func::Sqrt, bits, &[last]));
        let end = self.offset(last_root, 1);
        let end = self.max(Sign::Unsigned, end, root);
        let count = self.sub(end, root);
        Some(self.provided(count, fits, target))
    }

    /// The greatest value that is not `>` or not `>=` the limit. It wraps if there is none.
    fn last_below(&mut self, pred: IntPred, limit: Expr) -> Option<Expr> {
        match pred {
            IntPred::Ugt | IntPred::Sgt => Some(limit),
            IntPred::Uge | IntPred::Sge => Some(self.offset(limit, -1)),
            _ => None,
        }
    }

    /// A counter is extended and compared with a limit, which it may be too narrow to reach.
    fn narrow_counter(&mut self, pred: IntPred, a: Expr, limit: Expr, question: &Question) -> Option<Count> {
        use IntPred::*;
        let (sign, narrow) = match self.application(a) {
            Some((Func::Extend(sign), [narrow])) => (sign, narrow),
            _ => self.masked(a).map(|(whole, kept)| (Sign::Unsigned, self.resize(whole, kept, Sign::Unsigned)))?,
        };
        self.affine_in(narrow, question.target).filter(|_| self.bits(narrow) > 1)?;
        let unsigned = [(Slt, Ult), (Sle, Ule), (Sgt, Ugt), (Sge, Uge)].into_iter().find(|pair| pair.0 == pred);
        let narrow_pred = unsigned.filter(|_| sign == Sign::Unsigned).map_or(pred, |pair| pair.1);
        let narrow_limit = self.resize(limit, self.bits(narrow), sign);
        let restored = self.resize(narrow_limit, self.bits(limit), sign);
        let (fits, condition) = (self.compare(Eq, restored, limit), self.compare(narrow_pred, narrow, narrow_limit));
        // A limit that does not fit gives the same answer in every iteration.
        let is_all_or_nothing = sign == Sign::Unsigned || pred.sign() != Some(Sign::Unsigned);
        let is_inevitable = is_all_or_nothing && self.is_inevitable(question);
        let inner = Question { tests: &[], ..*question };
        let (count, condition) = match self.first_true(condition, &inner) {
            Count::Exact(count) if is_inevitable && !self.holds_on_entry(fits, question.target) => {
                let none = self.int_like(count, 0);
                return Some(Count::Exact(self.select(fits, count, none)));
            }
            Count::Exact(count) => (count, fits),
            Count::Predicated { count, condition } => (count, self.all(&[fits, condition])),
            _ => return None,
        };
        Some(self.provided(count, condition, question.target))
    }

    /// How many shifts right by `by` make `x` zero.
    fn shifts_to_clear(&mut self, x: Expr, by: u64) -> Expr {
        let bits = self.bits(x);
        let zeros = self.apply(Func::Ctlz, bits, &[x]);
        self.shifts_beyond(zeros, by)
    }

    /// How many shifts by `by` cover the bits other than `zeros` many.
    fn shifts_beyond(&mut self, zeros: Expr, by: u64) -> Expr {
        let bits = self.bits(zeros);
        let zeros = self.resize(zeros, bits.max(32), Sign::Unsigned);
        let (total, by) = (self.int_like(zeros, u64::from(bits) + by - 1), self.int_like(zeros, by));
        let length = self.sub(total, zeros);
        self.udiv(length, by)
    }

    /// A value that is shifted right, or loses its lowest bit, falls below a limit.
    fn shifted_out(&mut self, own: Carried, pred: IntPred, a: Expr, b: Expr, target: Loop) -> Option<Count> {
        let less = self.offset(own.leaf, -1);
        if pred == IntPred::Eq && self.is_zero(b) && own.next == self.binary(Func::And, own.leaf, less) {
            let first = self.substitute(a, &[(own.leaf, own.start)]);
            return (a == own.leaf || a == own.next)
                .then(|| Count::Exact(self.apply(Func::Ctpop, self.bits(a), &[first])));
        }
        let (Some(Sign::Unsigned), by, _) = self.shift_step(own)? else { return None };
        let by = self.as_constant(by)?.to_u64().filter(|&by| (1..=self.bits(a).into()).contains(&by))?;
        let is_quotient = matches!(self.application(a), Some((Func::Div(Sign::Unsigned), [x, d])) if x == own.leaf && !self.mentions(d, x));
        (a == own.leaf || is_quotient).then_some(())?;
        let first = self.substitute(a, &[(own.leaf, own.start)]);
        let limit = match pred {
            IntPred::Eq if self.is_zero(b) => self.int_like(b, 1),
            IntPred::Ult | IntPred::Slt => b,
            IntPred::Ule | IntPred::Sle => self.offset(b, 1),
            _ => return None,
        };
        let mut needed = vec![self.compare_imm(IntPred::Ne, limit, 0)];
        if pred.sign() == Some(Sign::Signed) {
            needed.extend([first, limit].map(|e| self.compare_imm(IntPred::Sge, e, 0)));
        }
        let (needed, excess) = (self.all(&needed), self.udiv(first, limit));
        let count = self.shifts_to_clear(excess, by);
        Some(self.provided(count, needed, target))
    }

    /// A value that is shifted left becomes 0 or passes a limit.
    fn doubled(&mut self, own: Carried, pred: IntPred, a: Expr, b: Expr, target: Loop) -> Option<Count> {
        let (bits, (direction, by, added)) = (self.bits(a), self.shift_step(own)?);
        (direction.is_none() && self.is_zero(added) && bits == self.bits(own.leaf)).then_some(())?;
        let (by, (factor, rest)) = (self.as_constant(by)?.to_u64()?, self.divide(a, own.leaf));
        (self.is_zero(rest) && self.is_invariant(factor, target)).then_some(())?;
        let first = self.mul(factor, own.start);
        if pred == IntPred::Eq && self.is_zero(b) {
            let zeros = self.apply(Func::Cttz, bits, &[first]);
            return Some(Count::Exact(self.shifts_beyond(zeros, by)));
        }
        // The value starts positive, so all limits below that are alike.
        let (sign, floor) = (pred.sign()?, self.int(bits, matches!(pred, IntPred::Uge | IntPred::Sge)));
        let limit = self.max(sign, b, floor);
        let last = self.last_below(pred, limit)?;
        let room = (Span::of_type(bits, sign).high >> by as usize) + 1;
        let fits =
            [self.compare_imm(IntPred::less(sign).swapped(), first, 0), self.compare_imm(IntPred::Ult, last, room)];
        let (fits, excess) = (self.all(&fits), self.udiv(last, first));
        let count = self.shifts_to_clear(excess, by);
        Some(self.provided(count, fits, target))
    }

    /// A value that is shifted or divided comes to rest, and the comparison holds there.
    fn settled(&mut self, own: Carried, pred: IntPred, a: Expr, b: Expr) -> Option<Count> {
        let bits = self.bits(own.leaf);
        let (bits_lost, ends): (_, &[i32]) = match self.application(own.next) {
            Some((Func::Div(sign), [x, d])) if x == own.leaf => {
                let divisor = u64::try_from(self.bounds(d, sign).low).ok()?;
                (divisor.checked_ilog2()?, &[0])
            }
            _ => {
                let (direction, by, added) = self.shift_step(own)?;
                let may_be_negative = direction == Some(Sign::Signed) && !self.is_non_negative(own.start);
                let by = u32::try_from(self.bounds(by, Sign::Unsigned).low).ok().filter(|_| self.is_zero(added))?;
                (by, if may_be_negative { &[0, -1] } else { &[0] })
            }
        };
        let holds_at = |&end: &i32| {
            let end = self.int(bits, end);
            let a = self.substitute(a, &[(own.leaf, end)]);
            let holds = self.compare(pred, a, b);
            self.is_one(holds)
        };
        (bits_lost > 0 && ends.iter().all(holds_at))
            .then(|| Count::AtMost(self.int(COUNTER_BITS, bits.div_ceil(bits_lost))))
    }

    /// A counter that moves towards a fixed limit in each iteration, by whatever step, gets there.
    pub(super) fn approach(&mut self, pred: IntPred, a: Expr, limit: Expr, question: &Question) -> Option<Count> {
        let target = question.target;
        let (pred, a, limit) = if self.is_invariant(a, target) { (pred.swapped(), limit, a) } else { (pred, a, limit) };
        let (sign, latch) = (pred.sign()?, self.loops[target].latch?);
        self.is_invariant(limit, target).then_some(())?;
        let header = self.loops[target].header;
        let own = self.function.phis(header).find_map(|phi| {
            let now = self.expr(phi);
            (*self.node(now) == Node::Value(phi)).then_some(())?;
            self.carried(phi).filter(|own| a == own.leaf || a == own.next)
        })?;
        let is_rising = self.last_below(pred, limit).is_some();
        let (from, to) = if is_rising { (own.leaf, own.next) } else { (own.next, own.leaf) };
        let (moves, mut given) = (self.compare(IntPred::less(sign), from, to), self.edge_facts(latch, header));
        // The next iteration tests what this one computes.
        if matches!(question.tests, &[test] if matches!(self.function[test].op, Op::ICmp(_)) && self.function[test].args.contains(&own.phi))
        {
            given.extend(self.unless_poison(self.start_and_next(own.phi)?.1));
        }
        self.holds(moves, latch, &given).then_some(())?;
        let (low, high) = if is_rising { (own.start, limit) } else { (limit, own.start) };
        let high = self.max(sign, low, high);
        let distance = self.sub(high, low);
        let distance = self.resize(distance, self.bits(distance) + 1, Sign::Unsigned);
        Some(Count::AtMost(self.offset(distance, 1)))
    }
}
