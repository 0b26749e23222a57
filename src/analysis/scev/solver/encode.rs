//! Restates conditions on wrapping integers as formulas on unbounded ones.
//!
//! Whatever cannot be stated is left out, which only makes a contradiction harder to find.

use super::linear::{Linear, Problem};
use super::{Formula, Interval, Var};
use crate::analysis::scev::logic::{AND, OR};
use crate::analysis::scev::range::Span;
use crate::analysis::scev::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{BinOp, IntPred, Loop, Sign};
use rustc_hash::FxHashMap;

/// Wider values do not fit the solver's arithmetic.
const MAX_BITS: u32 = 96;
const MAX_VARIABLES: usize = 160;
/// Larger coefficients are those of hashes, and would only overflow.
const MAX_COEFFICIENT: u128 = 1 << 40;
const MAX_PRODUCTS: usize = 12;

const ZERO: Interval = Interval::exactly(0);
const NEGATIVE: Interval = Interval::at_most(-1);
const POSITIVE: Interval = Interval::at_least(1);
const NOT_NEGATIVE: Interval = Interval::at_least(0);
const NOT_POSITIVE: Interval = Interval::at_most(0);

struct Encoder<'s, 'a> {
    scev: &'s mut Scev<'a>,
    problem: Problem,
    /// For each expression, a form that is congruent to it.
    congruent: FxHashMap<Expr, Linear>,
    readings: FxHashMap<(Expr, Sign), Linear>,
    iterations: FxHashMap<Loop, Var>,
    /// Two factors and their product.
    products: Vec<[Var; 3]>,
}

pub fn encode(scev: &mut Scev, conditions: &[Expr]) -> Problem {
    let (problem, congruent, readings, iterations, products) = Default::default();
    let mut encoder = Encoder { scev, problem, congruent, readings, iterations, products };
    for &condition in conditions {
        if encoder.problem.domains.len() < MAX_VARIABLES {
            let formula = encoder.condition(condition, true);
            encoder.require(formula);
        }
    }
    encoder.problem
}

fn interval(span: &Span) -> Interval {
    Interval { low: i128::try_from(&span.low).ok(), high: i128::try_from(&span.high).ok() }
}

impl Encoder<'_, '_> {
    fn require(&mut self, formula: Formula) {
        self.problem.formulas.push(formula);
    }

    /// That `a - b` lies in the interval.
    fn differ(&mut self, a: &Linear, b: &Linear, by: Interval) -> Formula {
        a.minus(b).map_or(Formula::TRUE, |difference| self.within(&difference, by))
    }

    fn within(&mut self, form: &Linear, interval: Interval) -> Formula {
        self.problem.within(form, interval).unwrap_or(Formula::TRUE)
    }

    /// A formula that is implied by `e` having this outcome.
    fn condition(&mut self, e: Expr, outcome: bool) -> Formula {
        self.try_condition(e, outcome).unwrap_or(Formula::TRUE)
    }

    fn try_condition(&mut self, e: Expr, outcome: bool) -> Option<Formula> {
        match self.scev.node(e).clone() {
            Node::Sum(offset, terms) if terms.len() == 1 => {
                Some(self.condition(terms[0].0, outcome != offset.is_one()))
            }
            Node::Apply(func @ (AND | OR), args) => {
                let parts = args.iter().map(|&arg| self.condition(arg, outcome));
                Some(if (func == AND) == outcome { Formula::all(parts) } else { Formula::any(parts) })
            }
            Node::Apply(Func::Compare(pred), args) => {
                self.comparison(if outcome { pred } else { pred.inverse() }, args[0], args[1])
            }
            Node::Apply(func @ (Func::Overflow(_, sign) | Func::Overshoots(sign)), args) => {
                let exact = self.exact_result(func, sign, &args)?;
                let window = interval(&Span::of_type(self.scev.bits(args[0]), sign));
                let (below, above) = (window.low?.checked_sub(1)?, window.high?.checked_add(1)?);
                let outside = [Interval::at_most(below), Interval::at_least(above)];
                Some(match outcome {
                    true => Formula::any(outside.map(|side| self.within(&exact, side))),
                    false => self.within(&exact, window),
                })
            }
            _ => {
                let value = self.read(e, Sign::Unsigned)?;
                Some(self.within(&value, Interval::exactly(outcome.into())))
            }
        }
    }

    fn comparison(&mut self, pred: IntPred, a: Expr, b: Expr) -> Option<Formula> {
        use IntPred::*;
        if self.scev.bits(a) == 1 && pred.sign().is_none() {
            let mut case =
                |first: bool| Formula::all([self.condition(a, first), self.condition(b, first == (pred == Eq))]);
            return Some(Formula::any([case(true), case(false)]));
        }
        let sign = pred.sign().unwrap_or_else(|| self.natural_sign(a, b));
        let (x, y) = (self.read(a, sign)?, self.read(b, sign)?);
        Some(match pred {
            Eq => self.differ(&x, &y, ZERO),
            Ne => Formula::any([self.differ(&x, &y, NEGATIVE), self.differ(&x, &y, POSITIVE)]),
            Ult | Slt => self.differ(&x, &y, NEGATIVE),
            Ule | Sle => self.differ(&x, &y, NOT_POSITIVE),
            Ugt | Sgt => self.differ(&x, &y, POSITIVE),
            Uge | Sge => self.differ(&x, &y, NOT_NEGATIVE),
        })
    }

    /// The reading that is likely to need fewer cases for wrapping. Either would be right.
    fn natural_sign(&mut self, a: Expr, b: Expr) -> Sign {
        let is_known =
            |sign| [a, b].iter().any(|&e| self.readings.contains_key(&(e, sign)) && !self.scev.leaves(e).is_empty());
        if is_known(Sign::Unsigned) {
            return Sign::Unsigned;
        }
        let is_signed = is_known(Sign::Signed) || [a, b].iter().any(|&e| self.scev.span(e).low < 0.into());
        if is_signed { Sign::Signed } else { Sign::Unsigned }
    }

    fn exact_result(&mut self, func: Func, sign: Sign, args: &[Expr]) -> Option<Linear> {
        let a = self.read(args[0], sign)?;
        let Func::Overflow(op, _) = func else {
            let (step, count) = (self.read(args[1], Sign::Signed)?, self.read(args[2], Sign::Unsigned)?);
            return a.plus(1, &self.product(&step, &count)?);
        };
        let b = self.read(args[1], sign)?;
        match op {
            BinOp::Add => a.plus(1, &b),
            BinOp::Sub => a.minus(&b),
            _ => self.product(&a, &b),
        }
    }

    /// The value of `e` when read with `sign`.
    fn read(&mut self, e: Expr, sign: Sign) -> Option<Linear> {
        let bits = self.scev.bits(e);
        if let Node::Const(int) = self.scev.node(e) {
            return i128::try_from(int.value(sign)).ok().map(Linear::constant);
        }
        if let Some(known) = self.readings.get(&(e, sign)) {
            return Some(known.clone());
        }
        (bits <= MAX_BITS).then_some(())?;
        let form = self.congruent(e, sign);
        let form = self.through_base(&form, e, sign).unwrap_or(form);
        let reading = self.wrap(&form, e, sign).unwrap_or_else(|| self.unknown(e, sign));
        self.readings.insert((e, sign), reading.clone());
        Some(reading)
    }

    /// A sum that may wrap many times, as the reading of its variable part plus its constant. That keeps
    /// `i + 1` next to `i` however far both have wrapped.
    fn through_base(&mut self, form: &Linear, e: Expr, sign: Sign) -> Option<Linear> {
        let Node::Sum(offset, _) = self.scev.node(e) else { return None };
        let Interval { low, high } = self.problem.interval(form);
        let width = high.zip(low).and_then(|(high, low)| high.checked_sub(low));
        (!offset.is_zero() && width.is_none_or(|width| width >> offset.bits() > 1)).then_some(())?;
        let offset = i128::try_from(offset.value(Sign::Signed)).ok()?;
        let base = self.scev.offset(e, offset.checked_neg()?);
        self.read(base, sign)?.plus(1, &Linear::constant(offset))
    }

    fn unknown(&mut self, e: Expr, sign: Sign) -> Linear {
        Linear::var(self.problem.var(interval(&self.scev.bounds(e, sign))))
    }

    /// `form`, which is congruent to `e`, brought into the range of `sign`.
    fn wrap(&mut self, form: &Linear, e: Expr, sign: Sign) -> Option<Linear> {
        let (bits, Interval { low, high }) = (self.scev.bits(e), self.problem.interval(form));
        let least = if sign == Sign::Signed { -1 << (bits - 1) } else { 0 };
        let turn = |end: Option<i128>| Some(end?.checked_sub(least)? >> bits);
        let (first, last, modulus) = (turn(low), turn(high), 1i128 << bits);
        if first.is_some() && first == last {
            return form.plus(first?.checked_neg()?, &Linear::constant(modulus));
        }
        let value = self.unknown(e, sign);
        let (first, last) = (first.unwrap_or(i128::MIN), last.unwrap_or(i128::MAX));
        let near = [0, 1, -1].into_iter().filter(|turns| (first..=last).contains(turns));
        let mut cases: Vec<_> = near.map(|turns| Interval::exactly(turns * modulus)).collect();
        cases.extend((last > 1).then(|| Interval::at_least(2 * modulus)));
        cases.extend((first < -1).then(|| Interval::at_most(-2 * modulus)));
        let formula = Formula::any(cases.into_iter().map(|case| self.differ(form, &value, case)));
        self.require(formula);
        Some(value)
    }

    /// A form that equals `e` modulo its width. `sign` is the preferred reading of its atoms.
    fn congruent(&mut self, e: Expr, sign: Sign) -> Linear {
        let is_atom = !matches!(self.scev.node(e), Node::Sum(..) | Node::Product(_) | Node::Apply(Func::Trunc, _));
        if let Some(known) = self.congruent.get(&e).filter(|_| is_atom) {
            return known.clone();
        }
        let form = self.structure(e, sign).unwrap_or_else(|| self.unknown(e, sign));
        self.congruent.insert(e, form.clone());
        form
    }

    /// An atom inside a polynomial.
    fn part(&mut self, e: Expr, sign: Sign) -> Option<Linear> {
        match self.scev.node(e) {
            Node::Product(_) | Node::Binomial(..) | Node::Apply(Func::Trunc | Func::Extend(_), _) => {
                Some(self.congruent(e, sign))
            }
            _ => self.read(e, sign),
        }
    }

    fn structure(&mut self, e: Expr, sign: Sign) -> Option<Linear> {
        match self.scev.node(e).clone() {
            Node::Sum(offset, terms) => {
                let mut sum = Linear::constant(i128::try_from(offset.value(Sign::Signed)).ok()?);
                for (monomial, scale) in terms.iter() {
                    let scale = i128::try_from(scale.value(Sign::Signed)).ok();
                    let scale = scale.filter(|scale| scale.unsigned_abs() <= MAX_COEFFICIENT)?;
                    sum = sum.plus(scale, &self.part(*monomial, sign)?)?;
                }
                Some(sum)
            }
            Node::Product(factors) | Node::Apply(Func::Mul, factors) => {
                factors.iter().try_fold(Linear::constant(1), |product, &factor| {
                    let factor = self.part(factor, sign)?;
                    self.product(&product, &factor)
                })
            }
            Node::Binomial(target, 1) => Some(self.iteration(target)),
            Node::Binomial(target, 2) => {
                let (k, pairs) = (self.iteration(target), Linear::var(self.problem.var(NOT_NEGATIVE)));
                let square = self.product(&k, &k)?;
                let definition = self.differ(&square, &k.plus(2, &pairs)?, ZERO);
                self.require(definition);
                Some(pairs)
            }
            Node::Apply(func, args) => self.application(e, func, &args, sign),
            _ => None,
        }
    }

    fn iteration(&mut self, target: Loop) -> Linear {
        Linear::var(*self.iterations.entry(target).or_insert_with(|| {
            let k = self.scev.iteration(target, COUNTER_BITS);
            self.problem.var(interval(&self.scev.bounds(k, Sign::Unsigned)))
        }))
    }

    fn application(&mut self, e: Expr, func: Func, args: &[Expr], preferred: Sign) -> Option<Linear> {
        let sign = match func {
            Func::Extend(sign) => return self.read(args[0], sign),
            Func::Trunc => return self.read(args[0], preferred),
            Func::Div(sign) | Func::Rem(sign) | Func::Min(sign) | Func::Max(sign) | Func::ShiftRight(sign) => sign,
            Func::Compare(_) | Func::Overflow(..) | Func::Overshoots(_) | Func::And | Func::Or => Sign::Unsigned,
            _ => return None,
        };
        let value = self.unknown(e, sign);
        let definition = match func {
            Func::Compare(_) | Func::Overflow(..) | Func::Overshoots(_) => Formula::any([true, false].map(|outcome| {
                Formula::all([self.within(&value, Interval::exactly(outcome.into())), self.condition(e, outcome)])
            })),
            Func::Div(_) => {
                let (x, d) = (self.read(args[0], sign)?, self.read(args[1], sign)?);
                let rest = x.minus(&self.product(&value, &d)?)?;
                self.division(&x, &d, &rest)
            }
            Func::Rem(_) => {
                let (x, d) = (self.read(args[0], sign)?, self.read(args[1], sign)?);
                let quotient = self.scev.binary(Func::Div(sign), args[0], args[1]);
                let taken = self.read(quotient, sign).and_then(|quotient| self.product(&quotient, &d));
                let link = taken
                    .and_then(|taken| x.minus(&taken))
                    .map_or(Formula::TRUE, |rest| self.differ(&rest, &value, ZERO));
                Formula::all([self.division(&x, &d, &value), Formula::any([link, self.within(&d, NOT_POSITIVE)])])
            }
            Func::ShiftRight(_) => {
                let x = self.read(args[0], sign)?;
                match self.scev.as_constant(args[1]).and_then(|amount| amount.to_u64()).filter(|&amount| amount < 64) {
                    Some(amount) => {
                        self.within(&x.plus(-1 << amount, &value)?, Interval::between(0, (1 << amount) - 1))
                    }
                    None => Formula::any([self.differ(&value, &x, NOT_POSITIVE), self.within(&x, NEGATIVE)]),
                }
            }
            _ => {
                let side = if matches!(func, Func::Min(_) | Func::And) { NOT_POSITIVE } else { NOT_NEGATIVE };
                let args: Vec<_> = args.iter().map(|&arg| self.read(arg, sign)).collect::<Option<_>>()?;
                let mut parts: Vec<_> = args.iter().map(|arg| self.differ(&value, arg, side)).collect();
                if matches!(func, Func::Min(_) | Func::Max(_)) {
                    parts.push(Formula::any(args.iter().map(|arg| self.differ(&value, arg, ZERO))));
                }
                Formula::all(parts)
            }
        };
        self.require(definition);
        Some(value)
    }

    /// That `rest` is what dividing `x` by `d` leaves, if `d` is positive.
    fn division(&mut self, x: &Linear, d: &Linear, rest: &Linear) -> Formula {
        let below = rest.plus(1, d).map_or(Formula::TRUE, |sum| self.within(&sum, POSITIVE));
        let up = [self.within(x, NOT_NEGATIVE), self.within(rest, NOT_NEGATIVE), self.differ(rest, d, NEGATIVE)];
        let down = [self.within(x, NEGATIVE), self.within(rest, NOT_POSITIVE), below];
        Formula::any([Formula::all(up), Formula::all(down), self.within(d, NOT_POSITIVE)])
    }

    fn product(&mut self, a: &Linear, b: &Linear) -> Option<Linear> {
        let mut sum = Linear::default().plus(a.constant, b)?;
        for &(x, x_scale) in &a.terms {
            sum = sum.plus(x_scale.checked_mul(b.constant)?, &Linear::var(x))?;
            for &(y, y_scale) in &b.terms {
                sum = sum.plus(x_scale.checked_mul(y_scale)?, &Linear::var(self.product_var(x.min(y), x.max(y))?))?;
            }
        }
        Some(sum)
    }

    /// A variable for `x * y`, tied to its factors and to the products that share one.
    fn product_var(&mut self, x: Var, y: Var) -> Option<Var> {
        if let Some(known) = self.products.iter().find(|known| known[..2] == [x, y]) {
            return Some(known[2]);
        }
        (self.products.len() < MAX_PRODUCTS).then_some(())?;
        let (a, b) = (self.problem.domains[x], self.problem.domains[y]);
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        let corners: Option<Vec<_>> = corners.iter().map(|&(a, b)| a?.checked_mul(b?)).collect();
        let domain = match corners {
            Some(corners) => Interval { low: corners.iter().copied().min(), high: corners.into_iter().max() },
            None if a.low >= Some(0) && b.low >= Some(0) => NOT_NEGATIVE,
            None => Interval::default(),
        };
        let product = self.problem.var(domain);
        let orders = [(x, y), (y, x)];
        if let Some((flag, other)) =
            orders.into_iter().find(|pair| self.problem.domains[pair.0] == Interval::between(0, 1))
        {
            let [flag, other, product] = [flag, other, product].map(Linear::var);
            let on = Formula::all([self.within(&flag, POSITIVE), self.differ(&product, &other, ZERO)]);
            let off = Formula::all([self.within(&flag, ZERO), self.within(&product, ZERO)]);
            self.require(Formula::any([on, off]));
        } else {
            for (shared, own) in orders.into_iter().take(if x == y { 1 } else { 2 }) {
                let mut others = vec![(Linear::default(), Linear::default())];
                for &[p, q, theirs] in self.products.iter().filter(|known| known[..2].contains(&shared)) {
                    others.push((Linear::var(if p == shared { q } else { p }), Linear::var(theirs)));
                }
                for (factor, theirs) in others {
                    let (gap, product_gap) = (Linear::var(own).minus(&factor)?, Linear::var(product).minus(&theirs)?);
                    self.order_products(&Linear::var(shared), &gap, &product_gap);
                }
            }
        }
        self.products.push([x, y, product]);
        Some(product)
    }

    /// Two products of `shared` differ by `product_gap`, and their other factors by `gap`.
    fn order_products(&mut self, shared: &Linear, gap: &Linear, product_gap: &Linear) {
        let Some(sum) = product_gap.plus(1, shared) else { return };
        let cases = [
            [self.within(gap, NEGATIVE), self.within(&sum, NOT_POSITIVE)],
            [self.within(gap, POSITIVE), self.differ(product_gap, shared, NOT_NEGATIVE)],
            [self.within(gap, ZERO), self.within(product_gap, ZERO)],
            [self.within(shared, NEGATIVE), Formula::TRUE],
        ];
        self.require(Formula::any(cases.map(Formula::all)));
    }
}
