//! Conditions: expressions of one bit.

use super::{Expr, Func, Node, Scev};
use crate::ir::{BinOp, Int, IntPred, Sign, fold};
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

const MAX_SPLIT_SIZE: u32 = 48;

pub const AND: Func = Func::Min(Sign::Unsigned);
pub const OR: Func = Func::Max(Sign::Unsigned);

impl Scev<'_> {
    pub fn truth(&mut self, value: bool) -> Expr {
        self.int(1, value)
    }

    /// Canonical comparisons are `==`, `!=`, `<` and `>=`, with a constant on the right.
    pub fn compare(&mut self, pred: IntPred, a: Expr, b: Expr) -> Expr {
        use IntPred::*;
        assert_eq!(self.bits(a), self.bits(b), "the operands of a comparison differ in width");
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(x), Some(y)) => self.truth(fold::compare(pred, &x, &y)),
            (Some(x), None) => self.compare_with_constant(pred.swapped(), b, x),
            (None, Some(y)) => self.compare_with_constant(pred, a, y),
            _ if a == b => self.truth(matches!(pred, Eq | Ule | Uge | Sle | Sge)),
            _ if matches!(pred, Ugt | Ule | Sgt | Sle) => self.comparison(pred.swapped(), b, a),
            _ if pred.sign().is_some() => self.comparison(pred, a, b),
            _ => {
                let difference = self.sub(a, b);
                match self.as_constant(difference) {
                    Some(_) => self.truth(pred == Ne),
                    None => self.comparison(pred, a.min(b), a.max(b)),
                }
            }
        }
    }

    fn compare_with_constant(&mut self, pred: IntPred, a: Expr, limit: Int) -> Expr {
        use IntPred::*;
        let bits = limit.bits();
        if let Some(condition) = self.two_valued(a) {
            let outcomes = [false, true].map(|holds| {
                let value = self.truth(holds);
                let a = self.substitute(a, &[(condition, value)]);
                self.as_constant(a).map(|a| fold::compare(pred, &a, &limit))
            });
            match outcomes {
                [Some(false), Some(true)] => return condition,
                [Some(true), Some(false)] => return self.not(condition),
                [Some(always), Some(_)] => return self.truth(always),
                _ => {}
            }
        }
        let Some(sign) = pred.sign() else {
            if let Some((x, y)) = self.saturating_difference(a).filter(|_| limit.is_zero()) {
                return self.compare(if pred == Eq { Ule } else { Ugt }, x, y);
            }
            let offset = self.terms(a).0;
            let (a, limit) = (self.offset(a, -offset.value(Sign::Unsigned)), self.constant(limit.sub(&offset)));
            return self.comparison(pred, a, limit);
        };
        match pred {
            Ugt | Ule | Sgt | Sle if limit == Int::max_value(bits, sign) => self.truth(matches!(pred, Ule | Sle)),
            Ule | Sle => self.compare_with_constant(IntPred::less(sign), a, limit.add(&Int::new(bits, 1))),
            Ugt | Sgt => self.compare_with_constant(IntPred::less(sign).inverse(), a, limit.add(&Int::new(bits, 1))),
            _ if limit == Int::min_value(bits, sign) => self.truth(matches!(pred, Uge | Sge)),
            Ult | Uge if limit.is_one() => {
                self.compare_with_constant(if pred == Ult { Eq } else { Ne }, a, Int::new(bits, 0))
            }
            _ => {
                let limit = self.constant(limit);
                self.comparison(pred, a, limit)
            }
        }
    }

    /// `(x, y)` if `e` is `x - min(x, y)`.
    fn saturating_difference(&mut self, e: Expr) -> Option<(Expr, Expr)> {
        self.terms(e).1.into_iter().find_map(|(atom, _)| {
            let (Func::Min(Sign::Unsigned), [a, b]) = self.application(atom)? else { return None };
            let whole = self.add(e, atom);
            [(a, b), (b, a)].into_iter().find(|pair| pair.0 == whole)
        })
    }

    /// The condition under which `e` is 1, if it is 0 otherwise.
    pub(super) fn as_flag(&mut self, e: Expr) -> Option<Expr> {
        let condition = self.two_valued(e)?;
        [condition, self.not(condition)].into_iter().find(|&case| self.indicator(case, self.bits(e)) == e)
    }

    /// The condition that alone decides `e`.
    fn two_valued(&self, e: Expr) -> Option<Expr> {
        match self.node(e) {
            _ if self.bits(e) == 1 => Some(e),
            Node::Sum(_, terms) if terms.len() == 1 => self.indicated(terms[0].0),
            _ => self.indicated(e),
        }
    }

    fn comparison(&mut self, pred: IntPred, a: Expr, b: Expr) -> Expr {
        self.intern(1, Node::Apply(Func::Compare(pred), [a, b].into()))
    }

    pub fn compare_imm(&mut self, pred: IntPred, a: Expr, limit: impl Into<dashu_int::IBig>) -> Expr {
        let limit = self.int_like(a, limit);
        self.compare(pred, a, limit)
    }

    pub(super) fn overflow(&mut self, op: BinOp, sign: Sign, a: Expr, b: Expr) -> Expr {
        let (a, b) = if op.is_commutative() && self.as_constant(a).is_some() { (b, a) } else { (a, b) };
        let (bits, less) = (self.bits(a), IntPred::less(sign));
        match (op, self.as_constant(b)) {
            (BinOp::Sub, _) if sign == Sign::Unsigned => self.compare(less, a, b),
            (BinOp::Add | BinOp::Sub, Some(amount)) => {
                let amount = if op == BinOp::Add { amount.value(sign) } else { -amount.value(sign) };
                let (pred, edge) = match amount > 0.into() {
                    true => (less.swapped(), Int::max_value(bits, sign)),
                    false => (less, Int::min_value(bits, sign)),
                };
                self.compare_imm(pred, a, edge.value(sign) - amount)
            }
            _ => self.intern(1, Node::Apply(Func::Overflow(op, sign), [a, b].into())),
        }
    }

    pub fn not(&mut self, condition: Expr) -> Expr {
        match self.node(condition).clone() {
            Node::Apply(Func::Compare(pred), args) => self.comparison(pred.inverse(), args[0], args[1]),
            Node::Apply(func @ (AND | OR), args) => {
                let args: SmallVec<[_; 4]> = args.iter().map(|&arg| self.not(arg)).collect();
                self.apply(if func == AND { OR } else { AND }, 1, &args)
            }
            _ => self.offset(condition, 1),
        }
    }

    pub fn all(&mut self, conditions: &[Expr]) -> Expr {
        if conditions.is_empty() { self.truth(true) } else { self.apply(AND, 1, conditions) }
    }

    pub fn any(&mut self, conditions: &[Expr]) -> Expr {
        if conditions.is_empty() { self.truth(false) } else { self.apply(OR, 1, conditions) }
    }

    /// The arguments of `e` if it applies the associative `func`, or else `e` alone.
    pub(super) fn flattened(&self, func: Func, e: Expr) -> SmallVec<[Expr; 4]> {
        match self.node(e) {
            Node::Apply(own, args) if *own == func => args[..].into(),
            _ => smallvec![e],
        }
    }

    /// 1 if the condition holds, or else 0. Of a condition and its negation only one becomes an atom.
    pub fn indicator(&mut self, condition: Expr, bits: u32) -> Expr {
        use IntPred::*;
        let is_negative = match self.node(condition) {
            _ if bits == 1 => return condition,
            Node::Const(int) => return self.int(bits, int.is_one()),
            Node::Apply(Func::Compare(Ne | Uge | Sge) | OR, _) => true,
            Node::Sum(offset, _) => offset.is_one(),
            _ => false,
        };
        let positive = if is_negative { self.not(condition) } else { condition };
        let atom = match self.as_constant(positive) {
            Some(int) => self.int(bits, int.is_one()),
            None => self.intern(bits, Node::Apply(Func::Extend(Sign::Unsigned), [positive].into())),
        };
        if is_negative { self.combine(Int::new(bits, 1), [(atom, Int::new(bits, -1))]) } else { atom }
    }

    /// The condition that `atom` is the indicator of.
    pub fn indicated(&self, atom: Expr) -> Option<Expr> {
        let (func, [condition]) = self.application(atom)?;
        (func == Func::Extend(Sign::Unsigned) && self.bits(condition) == 1).then_some(condition)
    }

    /// The condition of `e`, if that is a small select between more than constants.
    pub(super) fn deciding_condition(&self, e: Expr) -> Option<Expr> {
        let Node::Sum(_, terms) = self.node(e) else { return None };
        let products = terms.iter().filter(|term| matches!(self.node(term.0), Node::Product(_)));
        let conditions = products.flat_map(|term| self.factors(term.0)).filter_map(|atom| self.indicated(atom));
        conditions.dedup().exactly_one().ok().filter(|_| self.size(e) <= MAX_SPLIT_SIZE)
    }

    pub fn select(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        if self.bits(a) == 1 && a != b {
            let otherwise = self.not(condition);
            let cases = match (self.is_one(a), self.is_one(b)) {
                (true, _) => [condition, b],
                (_, true) => [otherwise, a],
                _ => [self.all(&[condition, a]), self.all(&[otherwise, b])],
            };
            return self.any(&cases);
        }
        if let Some((Func::Compare(pred), [x, y])) = self.application(condition)
            && let Some(sign) = pred.sign()
            && ([x, y] == [a, b] || [x, y] == [b, a])
        {
            let takes_less = (pred == IntPred::less(sign)) == (x == a);
            return if takes_less { self.min(sign, a, b) } else { self.max(sign, a, b) };
        }
        let (taken, change) = (self.indicator(condition, self.bits(a)), self.sub(a, b));
        let change = self.mul(taken, change);
        self.add(b, change)
    }

    /// `e`, simplified for where all the conditions hold.
    pub(super) fn assuming(&mut self, e: Expr, conditions: &[Expr]) -> Expr {
        let mut pairs = Vec::new();
        for &condition in conditions {
            for part in self.flattened(AND, condition) {
                pairs.extend([(part, self.truth(true)), (self.not(part), self.truth(false))]);
            }
        }
        self.substitute(e, &pairs)
    }
}
