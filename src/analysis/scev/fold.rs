//! Builds applications in canonical form.

use super::range::Span;
use super::{Expr, Func, Node, Scev};
use crate::ir::{Int, Sign};
use dashu_int::{IBig, UBig};
use smallvec::SmallVec;
use std::cmp::Ordering;

/// Above this many arguments a minimum or maximum is not searched for ones that cannot win.
const MAX_COMPARED: usize = 4;

/// The exponent of a power of two.
pub fn log2(int: &Int) -> Option<u32> {
    (int.unsigned().count_ones() == 1).then(|| trailing_zeros(int))
}

pub fn trailing_zeros(int: &Int) -> u32 {
    int.unsigned().trailing_zeros().map_or(int.bits(), |zeros| zeros as u32)
}

pub fn pow2(exponent: u32) -> IBig {
    IBig::ONE << exponent as usize
}

impl Scev<'_> {
    /// `func(args)`, with a result of `bits` bits.
    pub fn apply(&mut self, func: Func, bits: u32, args: &[Expr]) -> Expr {
        let constants: Option<SmallVec<[Int; 2]>> = args.iter().map(|&arg| self.as_constant(arg)).collect();
        if let Some(value) = constants.and_then(|constants| func.evaluate(bits, &constants)) {
            return self.constant(value);
        }
        let folded = match (func, args) {
            (Func::Extend(sign), &[x]) => self.fold_extension(sign, x, bits),
            (Func::Trunc, &[x]) => self.fold_truncation(x, bits),
            (Func::Div(Sign::Signed) | Func::Rem(Sign::Signed), &[a, b]) => {
                let unsigned = if let Func::Div(_) = func { Func::Div } else { Func::Rem }(Sign::Unsigned);
                (self.is_non_negative(a) && self.is_non_negative(b)).then(|| self.apply(unsigned, bits, args))
            }
            (Func::Div(_), &[a, b]) => self.fold_quotient(a, b),
            (Func::Rem(_), &[a, b]) => self.fold_remainder(a, b),
            (Func::Min(sign), _) => Some(self.extreme(func, sign, Ordering::Less, args)),
            (Func::Max(sign), _) => Some(self.extreme(func, sign, Ordering::Greater, args)),
            (Func::Compare(pred), &[a, b]) => Some(self.compare(pred, a, b)),
            (Func::Overflow(op, sign), &[a, b]) => Some(self.overflow(op, sign, a, b)),
            (Func::Mul, &[a, b]) => Some(self.mul(a, b)),
            (Func::And | Func::Or | Func::Xor, &[a, b]) => Some(self.bitwise(func, a, b)),
            (Func::ShiftRight(sign), &[x, amount]) => self.fold_shift(sign, x, amount),
            (Func::Power { row, .. }, _) => self.is_zero(args[0]).then(|| args[1 + usize::from(row)]),
            _ => None,
        };
        folded.unwrap_or_else(|| self.intern(bits, Node::Apply(func, args.into())))
    }

    /// Truncated, or extended according to `sign`.
    pub fn resize(&mut self, e: Expr, bits: u32, sign: Sign) -> Expr {
        match bits.cmp(&self.bits(e)) {
            Ordering::Less => self.apply(Func::Trunc, bits, &[e]),
            Ordering::Equal => e,
            Ordering::Greater => self.apply(Func::Extend(sign), bits, &[e]),
        }
    }

    /// `func(a, b)`, with the width of `a`.
    pub fn binary(&mut self, func: Func, a: Expr, b: Expr) -> Expr {
        self.apply(func, self.bits(a), &[a, b])
    }

    pub fn udiv(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Func::Div(Sign::Unsigned), a, b)
    }

    pub fn urem(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Func::Rem(Sign::Unsigned), a, b)
    }

    pub fn min(&mut self, sign: Sign, a: Expr, b: Expr) -> Expr {
        self.binary(Func::Min(sign), a, b)
    }

    pub fn max(&mut self, sign: Sign, a: Expr, b: Expr) -> Expr {
        self.binary(Func::Max(sign), a, b)
    }

    /// `e` modulo `2^count`.
    pub(super) fn low_bits(&mut self, e: Expr, count: u32) -> Expr {
        if count >= self.bits(e) {
            return e;
        }
        let modulus = self.int_like(e, pow2(count));
        self.urem(e, modulus)
    }

    fn fold_extension(&mut self, sign: Sign, x: Expr, bits: u32) -> Option<Expr> {
        let narrow = self.bits(x);
        if narrow == 1 {
            let indicator = self.indicator(x, bits);
            return Some(if sign == Sign::Signed { self.scale(indicator, -1) } else { indicator });
        }
        match self.node(x).clone() {
            Node::Apply(Func::Extend(inner), args) if inner == sign || inner == Sign::Unsigned => {
                return Some(self.resize(args[0], bits, inner));
            }
            Node::Apply(Func::Trunc, args) if sign == Sign::Unsigned => {
                let whole = self.resize(args[0], bits, sign);
                return Some(self.low_bits(whole, narrow));
            }
            Node::Sum(..) | Node::Product(_) | Node::Binomial(..) | Node::Apply(Func::Trunc, _) => {
                let wide = self.widen_parts(x, bits, sign);
                if let Some(shift) = self.span(wide).shift_into(&Span::of_type(narrow, sign), narrow) {
                    return Some(self.offset(wide, shift));
                }
            }
            _ => {}
        }
        (sign == Sign::Signed && self.is_non_negative(x)).then(|| self.resize(x, bits, Sign::Unsigned))
    }

    /// An expression of `bits` bits whose truncation is `x`, with the extensions on the atoms.
    pub(super) fn widen_parts(&mut self, x: Expr, bits: u32, sign: Sign) -> Expr {
        match self.node(x).clone() {
            Node::Sum(offset, terms) => {
                let widen = |(monomial, coefficient): &(Expr, Int)| {
                    (self.widen_parts(*monomial, bits, sign), coefficient.resize(bits, Sign::Signed))
                };
                let parts: SmallVec<[_; 4]> = terms.iter().map(widen).collect();
                self.combine(offset.resize(bits, Sign::Signed), parts)
            }
            Node::Product(factors) => factors.iter().fold(self.int(bits, 1), |product, &factor| {
                let factor = self.widen_parts(factor, bits, sign);
                self.mul(product, factor)
            }),
            node @ Node::Binomial(..) => self.intern(bits, node),
            Node::Apply(Func::Trunc, args) => self.resize(args[0], bits, sign),
            Node::Apply(Func::Extend(inner), args) => self.resize(args[0], bits, inner),
            _ => self.resize(x, bits, sign),
        }
    }

    fn fold_truncation(&mut self, x: Expr, bits: u32) -> Option<Expr> {
        let narrow = |scev: &mut Self, e| scev.resize(e, bits, Sign::Unsigned);
        Some(match self.node(x).clone() {
            Node::Sum(offset, terms) => {
                let parts = terms.iter().map(|(e, scale)| (narrow(self, *e), scale.resize(bits, Sign::Unsigned)));
                let parts: SmallVec<[_; 4]> = parts.collect();
                self.combine(offset.resize(bits, Sign::Unsigned), parts)
            }
            Node::Product(factors) => factors.iter().fold(self.int(bits, 1), |product, &factor| {
                let factor = narrow(self, factor);
                self.mul(product, factor)
            }),
            node @ (Node::Binomial(..) | Node::Apply(Func::Pow2 | Func::Choose(_), _)) => self.intern(bits, node),
            Node::Apply(Func::Extend(sign), args) => self.resize(args[0], bits, sign),
            Node::Apply(Func::Trunc, args) => narrow(self, args[0]),
            _ => return self.masked(x).filter(|&(_, kept)| kept >= bits).map(|(whole, _)| narrow(self, whole)),
        })
    }

    /// `(x, n)` if `e` is `x` modulo `2^n`.
    pub(super) fn masked(&self, e: Expr) -> Option<(Expr, u32)> {
        match self.application(e)? {
            (Func::Rem(Sign::Unsigned), [whole, modulus]) => Some((whole, log2(&self.as_constant(modulus)?)?)),
            _ => None,
        }
    }

    fn fold_quotient(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        if self.is_zero(a) || self.is_zero(b) || self.is_one(b) {
            return Some(a);
        }
        let (bits, divisor) = (self.bits(a), self.as_constant(b)?.value(Sign::Unsigned));
        if let Some((Func::Div(Sign::Unsigned), [whole, first])) = self.application(a)
            && let Some(first) = self.as_constant(first)
        {
            let both = first.value(Sign::Unsigned) * &divisor;
            let (fits, both) = (both < pow2(bits), self.int(bits, both));
            return Some(if fits { self.udiv(whole, both) } else { self.int(bits, 0) });
        }
        let Span { low, high } = self.bounds(a, Sign::Unsigned);
        if &low / &divisor == high / &divisor {
            return Some(self.int(bits, low / divisor));
        }
        let (quotient, rest) = self.divide(a, b);
        if self.is_zero(quotient) {
            return None;
        }
        let rest = self.bounds(rest, Sign::Unsigned).high;
        (rest < divisor && self.bounds(quotient, Sign::Unsigned).high * divisor + rest < pow2(bits)).then_some(quotient)
    }

    fn fold_remainder(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        if self.is_zero(a) || self.is_zero(b) || self.is_one(b) {
            return Some(self.int_like(a, 0));
        }
        if self.bounds(a, Sign::Unsigned).high < self.bounds(b, Sign::Unsigned).low {
            return Some(a);
        }
        let (bits, kept) = (self.bits(a), log2(&self.as_constant(b)?)?);
        if self.trailing_zeros(a) >= kept {
            return Some(self.int(bits, 0));
        }
        // Only the low bits of each part matter.
        let sign = if kept == 1 { Sign::Unsigned } else { Sign::Signed };
        let centre = |int: &Int| int.resize(kept, sign).resize(bits, sign);
        let (offset, terms) = self.terms(a);
        let unmask = |e| self.masked(e).filter(|&(_, own)| own >= kept).map_or(e, |(whole, _)| whole);
        let parts: SmallVec<[_; 4]> = terms.iter().map(|(e, scale)| (unmask(*e), centre(scale))).collect();
        let reduced = self.combine(centre(&offset), parts);
        (reduced != a).then(|| self.urem(reduced, b))
    }

    fn fold_shift(&mut self, sign: Sign, x: Expr, amount: Expr) -> Option<Expr> {
        let bits = self.bits(x);
        if sign == Sign::Signed && self.is_non_negative(x) {
            return Some(self.binary(Func::ShiftRight(Sign::Unsigned), x, amount));
        }
        let amount = self.as_constant(amount)?.to_u64()?.min(bits.into()) as u32;
        match sign {
            _ if amount == 0 => Some(x),
            Sign::Unsigned if amount == bits => Some(self.int(bits, 0)),
            Sign::Unsigned => {
                let divisor = self.int(bits, pow2(amount));
                Some(self.udiv(x, divisor))
            }
            // A shift left and back again is a sign extension in place.
            Sign::Signed => {
                let unit = self.int(bits, pow2(amount));
                let (quotient, rest) = self.divide(x, unit);
                (amount + 1 < bits && self.is_zero(rest)).then(|| {
                    let narrow = self.resize(quotient, bits - amount, sign);
                    self.resize(narrow, bits, sign)
                })
            }
        }
    }

    /// A minimum or maximum: the argument that compares as `wins` with the others.
    fn extreme(&mut self, func: Func, sign: Sign, wins: Ordering, args: &[Expr]) -> Expr {
        let mut args: SmallVec<[Expr; 4]> = args.iter().flat_map(|&arg| self.flattened(func, arg)).collect();
        args.sort_unstable();
        args.dedup();
        let is_few = args.len() <= MAX_COMPARED && self.bits(args[0]) > 1;
        // Each argument's best and worst case, negated for a minimum so that greater always wins.
        let mut cases = SmallVec::<[_; 4]>::new();
        for arg in args {
            let is_bounded = is_few || self.as_constant(arg).is_some();
            let span = if is_bounded { self.bounds(arg, sign) } else { Span::of_type(self.bits(arg), sign) };
            cases.push((arg, if wins == Ordering::Less { Span { low: -span.high, high: -span.low } } else { span }));
        }
        let (safest, floor) =
            cases.iter().map(|(arg, span)| (*arg, &span.low)).max_by_key(|case| case.1).expect("some");
        let can_win = |(arg, span): &&(Expr, Span)| span.high > *floor || *arg == safest;
        let mut kept: SmallVec<[_; 4]> = cases.iter().filter(can_win).collect();
        if kept.len() > 1 && kept.iter().any(|(arg, span)| *arg != safest && span.low == *floor) {
            kept.retain(|(_, span)| span.high > *floor);
        }
        match kept[..] {
            [(only, _)] => *only,
            _ => self.intern(self.bits(safest), Node::Apply(func, kept.iter().map(|case| case.0).collect())),
        }
    }

    fn bitwise(&mut self, func: Func, a: Expr, b: Expr) -> Expr {
        let (a, b) = if self.as_constant(a).is_some() { (b, a) } else { (a, b) };
        let bits = self.bits(a);
        let folded = match (func, self.as_constant(b)) {
            (Func::Xor, _) if a == b => Some(self.int(bits, 0)),
            _ if a == b => Some(a),
            _ if let Some(simpler) = self.repeated(func, a, b).or_else(|| self.repeated(func, b, a)) => Some(simpler),
            (Func::And | Func::Or, None) if let (Some(a), Some(b)) = (self.as_flag(a), self.as_flag(b)) => {
                let joined = if func == Func::And { self.all(&[a, b]) } else { self.any(&[a, b]) };
                Some(self.indicator(joined, bits))
            }
            (Func::And, Some(mask)) => self.fold_mask(a, &mask),
            (Func::Or, Some(mask)) if mask.is_all_ones() => Some(b),
            (Func::Xor, Some(mask)) if mask.is_all_ones() => Some(self.sub(b, a)),
            (Func::Xor, Some(mask)) if mask == Int::min_value(bits, Sign::Signed) => Some(self.add(a, b)),
            (Func::Xor, Some(mask)) if (self.possible_bits(a) | mask.unsigned()) == *mask.unsigned() => {
                Some(self.sub(b, a))
            }
            _ if (self.possible_bits(a) & self.possible_bits(b)).is_zero() => {
                Some(if func == Func::And { self.int(bits, 0) } else { self.add(a, b) })
            }
            _ => None,
        };
        folded.unwrap_or_else(|| self.intern(bits, Node::Apply(func, [a.min(b), a.max(b)].into())))
    }

    /// `func(a, b)` where `a` has already applied `func` to `b`.
    fn repeated(&self, func: Func, a: Expr, b: Expr) -> Option<Expr> {
        let (_, [x, y]) = self.application(a).filter(|(own, args)| *own == func && args.contains(&b))?;
        Some(if func != Func::Xor {
            a
        } else if x == b {
            y
        } else {
            x
        })
    }

    /// A mask that is one run of ones, once the bits that `a` cannot have are ignored, is arithmetic.
    fn fold_mask(&mut self, a: Expr, mask: &Int) -> Option<Expr> {
        use dashu_int::ops::BitTest;
        let possible = self.possible_bits(a);
        let kept = mask.unsigned() & &possible;
        let Some(low) = kept.trailing_zeros() else { return Some(self.int_like(a, 0)) };
        if kept == possible {
            return Some(a);
        }
        if kept != (UBig::ONE << kept.bit_len()) - (UBig::ONE << low) {
            return None;
        }
        if low as u32 <= self.trailing_zeros(a) {
            return Some(self.low_bits(a, kept.bit_len() as u32));
        }
        let unit = self.int_like(a, pow2(low as u32));
        let field = self.udiv(a, unit);
        let field = self.low_bits(field, (kept.bit_len() - low) as u32);
        Some(self.mul(field, unit))
    }
}
