//! Ranges and known bits.

use super::evaluate::choose;
use super::fold::{pow2, trailing_zeros};
use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{Block, Int, IntPred, Sign, Value};
use dashu_int::ops::{BitTest, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// The integers from `low` to `high`. As the span of an expression it holds one that is congruent
/// to the value, so that one span serves for both signs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub low: IBig,
    pub high: IBig,
}

/// Ranges that hold at one place only.
type Limits = [(Expr, Sign, Span)];

impl Span {
    pub fn new(low: impl Into<IBig>, high: impl Into<IBig>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    fn only(value: IBig) -> Self {
        Self::new(value.clone(), value)
    }

    pub fn of_type(bits: u32, sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => Self::new(0, pow2(bits) - 1),
            Sign::Signed => Self::new(-pow2(bits - 1), pow2(bits - 1) - 1),
        }
    }

    /// The multiple of `2^bits` that moves this span inside `window`, which is that long.
    pub fn shift_into(&self, window: &Self, bits: u32) -> Option<IBig> {
        let shift = -(((&self.low - &window.low) >> bits as usize) << bits as usize);
        (&self.high + &shift <= window.high).then_some(shift)
    }

    fn read(self, bits: u32, sign: Sign) -> Self {
        let window = Self::of_type(bits, sign);
        self.shift_into(&window, bits).map_or(window, |shift| Self::new(self.low + &shift, self.high + shift))
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    fn times(&self, other: &Self) -> Self {
        let by = |factor: &IBig| Self::only(&self.low * factor).union(Self::only(&self.high * factor));
        if other.low == other.high { by(&other.low) } else { by(&other.low).union(by(&other.high)) }
    }
}

impl Scev<'_> {
    /// The least and the greatest value of `e`.
    pub fn range(&mut self, e: Expr, sign: Sign) -> (Int, Int) {
        let Span { low, high } = self.bounds(e, sign);
        (Int::new(self.bits(e), low), Int::new(self.bits(e), high))
    }

    /// A constant, or a new symbol of which nothing is known but the range of `e`.
    pub fn summary(&mut self, e: Expr) -> Expr {
        let (bits, span) = (self.bits(e), self.span(e));
        if span.low == span.high {
            return self.int(bits, span.low);
        }
        let symbol = self.symbol(bits);
        self.cache.symbol_spans.insert(symbol, span);
        symbol
    }

    /// The range where `block` starts, given the comparisons that lead there.
    pub fn range_at(&mut self, e: Expr, sign: Sign, block: Block) -> (Int, Int) {
        if let Some(int) = self.as_constant(e) {
            return (int.clone(), int);
        }
        let mut limits = Vec::new();
        for fact in self.dominating_facts(block).into_iter().rev() {
            if self.leaves(fact).iter().any(|&leaf| self.mentions(e, leaf)) {
                self.learn_limits(fact, &mut limits);
            }
        }
        let Span { low, high } = self.span_within(e, &limits).read(self.bits(e), sign);
        (Int::new(self.bits(e), low), Int::new(self.bits(e), high))
    }

    fn learn_limits(&mut self, fact: Expr, limits: &mut Vec<(Expr, Sign, Span)>) {
        let Some((Func::Compare(pred), [a, b])) = self.application(fact) else { return };
        let (bits, sign) = (self.bits(a), pred.sign().unwrap_or(Sign::Unsigned));
        let [x, y] = [a, b].map(|side| self.span_within(side, limits).read(bits, sign));
        let narrowed = match pred {
            IntPred::Eq => [y, x],
            IntPred::Ne if y.low == y.high && x.low == y.low => [Span::new(x.low + 1, x.high), y],
            IntPred::Ne => return,
            IntPred::Ult | IntPred::Slt => [Span::new(x.low.clone(), &y.high - 1), Span::new(x.low + 1, y.high)],
            _ => [Span::new(y.low.clone(), x.high.clone()), Span::new(y.low, x.high)],
        };
        limits.extend([a, b].into_iter().zip(narrowed).map(|(side, span)| (side, sign, span)));
    }

    pub(super) fn bounds(&mut self, e: Expr, sign: Sign) -> Span {
        self.span(e).read(self.bits(e), sign)
    }

    pub(super) fn is_non_negative(&mut self, e: Expr) -> bool {
        self.bounds(e, Sign::Signed).low >= IBig::ZERO
    }

    pub(super) fn span(&mut self, e: Expr) -> Span {
        self.span_within(e, &[])
    }

    fn span_within(&mut self, e: Expr, limits: &Limits) -> Span {
        if let Node::Const(int) = self.node(e) {
            return Span::only(int.value(Sign::Signed));
        }
        if let Some(known) = self.cache.spans.get(&e).filter(|_| limits.is_empty()) {
            return known.clone();
        }
        let bits = self.bits(e);
        let span = self.derive_span(e, limits).filter(|span| &span.high - &span.low < pow2(bits));
        let mut span = span.unwrap_or_else(|| Span::of_type(bits, Sign::Unsigned));
        for (_, sign, limit) in limits.iter().filter(|limit| limit.0 == e) {
            let own = span.clone().read(bits, *sign);
            let both = Span::new(own.low.max(limit.low.clone()), own.high.min(limit.high.clone()));
            if both.low <= both.high && &both.high - &both.low < &span.high - &span.low {
                span = both;
            }
        }
        // The bound of an iteration number improves once its loop is counted.
        if limits.is_empty() && !self.leaves(e).iter().any(|&leaf| matches!(self.node(leaf), Node::Binomial(..))) {
            self.cache.spans.insert(e, span.clone());
        }
        span
    }

    fn derive_span(&mut self, e: Expr, limits: &Limits) -> Option<Span> {
        match self.node(e).clone() {
            Node::Const(_) => None,
            Node::Symbol(_) => self.cache.symbol_spans.get(&e).cloned(),
            Node::Value(value) => self.declared_span(value).or_else(|| {
                let choices = self.function.incoming(value).map(|(_, choice)| self.declared_span(choice));
                choices.reduce(|a, b| Some(a?.union(b?)))?
            }),
            Node::Binomial(target, degree) => {
                let last = self.counts(target).constant_max.clone();
                let last = last.map_or(pow2(COUNTER_BITS) - 1, |last| IBig::from(last).min(pow2(COUNTER_BITS) - 1));
                Some(Span::new(0, choose(&last, degree)))
            }
            Node::Sum(..) if let Some(condition) = self.deciding_condition(e) => {
                self.span_by_cases(e, condition, limits)
            }
            Node::Sum(offset, terms) => {
                let mut sum = Span::only(offset.value(Sign::Signed));
                for (monomial, coefficient) in terms.iter() {
                    let term = self.span_within(*monomial, limits).times(&Span::only(coefficient.value(Sign::Signed)));
                    sum = Span::new(sum.low + term.low, sum.high + term.high);
                }
                Some(sum)
            }
            Node::Product(factors) => {
                let power = |same: &[Expr]| {
                    let span = self.span_within(same[0], limits);
                    let power = same[1..].iter().fold(span.clone(), |power, _| power.times(&span));
                    if same.len().is_multiple_of(2) { Span::new(power.low.max(IBig::ZERO), power.high) } else { power }
                };
                factors.chunk_by(|a, b| a == b).map(power).reduce(|a, b| a.times(&b))
            }
            Node::Apply(Func::Max(Sign::Signed), args)
                if let [a, b] = args[..]
                    && self.scale(a, -1) == b =>
            {
                let Span { low, high } = self.span_within(a, limits).read(self.bits(a), Sign::Signed);
                Some(Span::new(low.clone().max(-&high).max(IBig::ZERO), high.max(-low)))
            }
            Node::Apply(func, args) => self.span_of_application(func, self.bits(e), &args, limits),
        }
    }

    /// The span of a select is that of its sides, each given its condition.
    fn span_by_cases(&mut self, e: Expr, condition: Expr, limits: &Limits) -> Option<Span> {
        let bits = self.bits(e);
        let [a, b] = [condition, self.not(condition)].map(|case| {
            let (side, mut limits) = (self.assuming(e, &[case]), limits.to_vec());
            self.learn_limits(case, &mut limits);
            let is_simpler = self.size(side) < self.size(e);
            is_simpler.then(|| self.span_within(side, &limits))
        });
        let (a, b) = (a?, b?);
        let unions =
            [Sign::Unsigned, Sign::Signed].map(|sign| a.clone().read(bits, sign).union(b.clone().read(bits, sign)));
        unions.into_iter().min_by_key(|span| &span.high - &span.low)
    }

    fn declared_span(&self, value: Value) -> Option<Span> {
        if let Some(int) = self.function.constant(value) {
            return Some(Span::only(int.value(Sign::Signed)));
        }
        let (first, end) = self.function.facts[value].range.as_ref()?;
        let low = first.value(Sign::Signed);
        Some(Span::new(low.clone(), low + end.sub(first).value(Sign::Unsigned) - 1))
    }

    fn span_of_application(&mut self, func: Func, bits: u32, args: &[Expr], limits: &Limits) -> Option<Span> {
        use Sign::*;
        let mut arg = |index: usize, sign| self.span_within(args[index], limits).read(self.bits(args[index]), sign);
        let all_ones = |high: IBig| pow2(high.bit_len() as u32) - IBig::ONE;
        let amount = |n: IBig| usize::try_from(n.min(bits.into())).expect("widths are small");
        Some(match func {
            _ if bits == 1 => return None,
            Func::Extend(sign) => arg(0, sign),
            Func::Trunc => self.span_within(args[0], limits),
            Func::Div(sign) | Func::Rem(sign) => {
                let (x, d) = (arg(0, sign), arg(1, sign));
                (d.low >= IBig::ZERO).then_some(())?;
                let (least, most) = (d.low.max(IBig::ONE), d.high.max(IBig::ONE));
                if func == Func::Div(sign) {
                    Span::new(&x.low / &least, &x.high / &least).union(Span::new(x.low / &most, x.high / most))
                } else {
                    Span::new(x.low.clamp(IBig::ONE - &most, IBig::ZERO), x.high.clamp(IBig::ZERO, most - 1))
                }
            }
            Func::Min(sign) | Func::Max(sign) => {
                let pick = if func == Func::Min(sign) { IBig::min } else { IBig::max };
                let spans = (0..args.len()).map(|index| arg(index, sign));
                spans.reduce(|a, b| Span::new(pick(a.low, b.low), pick(a.high, b.high)))?
            }
            Func::And => Span::new(0, arg(0, Unsigned).high.min(arg(1, Unsigned).high)),
            Func::Or | Func::Xor => {
                let (a, b) = (arg(0, Unsigned), arg(1, Unsigned));
                Span::new(if func == Func::Or { a.low.max(b.low) } else { IBig::ZERO }, all_ones(a.high.max(b.high)))
            }
            Func::Pow2 => {
                let n = arg(0, Unsigned);
                Span::new(IBig::ONE << amount(n.low), IBig::ONE << amount(n.high))
            }
            Func::ShiftRight(sign) => {
                let (x, n) = (arg(0, sign), arg(1, Unsigned));
                let by = |n| Span::new(&x.low >> n, &x.high >> n);
                by(amount(n.low)).union(by(amount(n.high)))
            }
            Func::Ctlz => {
                let x = arg(0, Unsigned);
                Span::new(bits as usize - x.high.bit_len(), bits as usize - x.low.bit_len())
            }
            Func::Cttz | Func::Ctpop => Span::new(0, bits),
            Func::Sqrt => Span::new(0, arg(0, Unsigned).high.unsigned_abs().sqrt()),
            Func::Choose(degree) => Span::new(0, choose(&arg(0, Unsigned).high, degree)),
            _ => return None,
        })
    }

    /// How many of the low bits of `e` are certainly 0.
    pub fn trailing_zeros(&self, e: Expr) -> u32 {
        let of = |&operand: &Expr| self.trailing_zeros(operand);
        let zeros = match self.node(e) {
            Node::Const(int) => trailing_zeros(int),
            Node::Value(value) => self.function.facts[*value].trailing_zeros.into(),
            Node::Sum(offset, terms) => {
                terms.iter().map(|(e, scale)| of(e) + trailing_zeros(scale)).fold(trailing_zeros(offset), u32::min)
            }
            Node::Product(args) | Node::Apply(Func::Mul, args) => args.iter().map(of).sum(),
            Node::Apply(Func::Extend(_) | Func::Trunc, args) => of(&args[0]),
            Node::Apply(Func::And, args) => of(&args[0]).max(of(&args[1])),
            Node::Apply(Func::Or | Func::Xor | Func::Min(_) | Func::Max(_) | Func::Rem(_), args) => {
                args.iter().map(of).min().unwrap_or(0)
            }
            _ => 0,
        };
        zeros.min(self.bits(e))
    }

    /// The bits that `e` may have set.
    pub(super) fn possible_bits(&mut self, e: Expr) -> UBig {
        if let Some(int) = self.as_constant(e) {
            return int.unsigned().clone();
        }
        let (low, high) = (self.trailing_zeros(e) as usize, self.bounds(e, Sign::Unsigned).high.bit_len());
        (UBig::ONE << high.max(low)) - (UBig::ONE << low)
    }
}
