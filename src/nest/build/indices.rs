//! Turns scalar evolution's wrapping expressions into polynomials over the integers.
//!
//! Where the two could differ, a need is left at the current place: its test shows that nothing wraps.

use super::Reader;
use crate::analysis::affine::{Extent, Param, Poly, Var, is_empty};
use crate::analysis::scev::{self, COUNTER_BITS, Expr, Func};
use crate::ir::{BinOp, IntPred, Sign, Type, Value};
use crate::nest::tree::{Condition, Kind, MAX_SIZE, Need, Node, Statement, Unknown};
use cranelift_entity::EntityRef;
use itertools::Itertools;

const MAX_COEFFICIENT: i128 = 1 << 40;
const MAX_TERMS: usize = 16;
const MAX_FACTORS: usize = 4;

/// What a conversion may rest on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// A value that is only computed with: nothing.
    Data,
    /// A count or a condition: needs, and sizes that are the same in all rows.
    Control,
    /// An offset: needs, and loads from a fixed address.
    Address,
}

impl Reader<'_, '_> {
    /// A counter of the host, as a function of those of the tree.
    pub(super) fn induction(&mut self, phi: Value) -> Option<Node> {
        let (ty, e) = (self.function[phi].ty, self.scev.expr(phi));
        let poly = self.convert(e, Purpose::Data).filter(|_| ty.is_int())?;
        Some(self.placeholder(Kind::Index(poly), ty))
    }

    pub(super) fn offset(&mut self, e: Expr) -> Option<Poly> {
        self.convert(e, Purpose::Address)
    }

    /// The value of `e`, read with this sign.
    pub(super) fn exact(&mut self, e: Expr, sign: Sign) -> Option<Poly> {
        self.exact_for(e, sign, Purpose::Control)
    }

    fn exact_for(&mut self, e: Expr, sign: Sign, purpose: Purpose) -> Option<Poly> {
        let (poly, bits) = (self.convert(e, purpose)?, self.scev.bits(e));
        self.fit(poly, bits, sign)
    }

    /// Needs `poly` to be a number of that width. One of 64 bits is, if its extent can be computed at all.
    fn fit(&mut self, poly: Poly, bits: u32, sign: Sign) -> Option<Poly> {
        let half = 1i128 << (bits.min(64) - 1);
        let (low, high) = if sign == Sign::Signed { (-half, half - 1) } else { (0, 2 * half - 1) };
        let is_narrow = bits < 64;
        self.need(&poly, Some(low).filter(|&low| is_narrow || low == 0), is_narrow.then_some(high))?;
        Some(poly)
    }

    fn domain(&self) -> Vec<Poly> {
        let around = self.open.iter().flat_map(|level| &level.2);
        around.chain(self.guard.iter().filter_map(Condition::affine)).cloned().collect()
    }

    /// Whether `poly` cannot be negative here.
    fn proves(&self, poly: Poly) -> bool {
        is_empty(&[self.domain(), vec![poly * -1 - 1]].concat())
    }

    /// `None` if it cannot be tested, or cannot hold.
    fn need(&mut self, poly: &Poly, low: Option<i128>, high: Option<i128>) -> Option<()> {
        let is_hopeless = low.is_some_and(|low| self.proves(Poly::from(low - 1) - poly))
            || high.is_some_and(|high| self.proves(poly.clone() - high - 1));
        let low = low.filter(|&low| !self.proves(poly.clone() - low));
        let high = high.filter(|&high| !self.proves(Poly::from(high) - poly));
        let extent = Extent::new(poly, &self.domain()).filter(|_| !is_hopeless)?;
        self.push(Statement::Need(Need { extent, low, high }));
        Some(())
    }

    /// Whether the value was made in this iteration of each loop around it.
    pub(super) fn is_visible(&self, value: Value) -> bool {
        let home = self.function[value].block.and_then(|block| self.analyses.loops.innermost(block));
        self.open.iter().any(|level| Some(level.0) == home)
    }

    /// A polynomial that equals `e` modulo its width.
    fn convert(&mut self, e: Expr, purpose: Purpose) -> Option<Poly> {
        let bits = self.scev.bits(e);
        let number = |int: &crate::ir::Int| {
            i128::try_from(int.value(if bits == 1 { Sign::Unsigned } else { Sign::Signed })).ok()
        };
        let is_small = |poly: &Poly| {
            poly.terms().count() <= MAX_TERMS
                && poly.terms().all(|(factors, scale)| factors.len() <= MAX_FACTORS && scale.abs() <= MAX_COEFFICIENT)
        };
        (bits <= 64).then_some(())?;
        let poly = match self.scev.node(e).clone() {
            scev::Node::Const(int) => number(&int)?.into(),
            scev::Node::Sum(..) | scev::Node::Product(_) if let Some(poly) = self.without_special_case(e, purpose) => {
                poly
            }
            scev::Node::Value(value) if let Some(poly) = self.frozen.get(&value) => poly.clone(),
            scev::Node::Sum(offset, terms) => {
                terms.iter().try_fold(Poly::from(number(&offset)?), |sum, (term, scale)| {
                    Some(sum + self.convert(*term, purpose)? * number(scale)?)
                })?
            }
            scev::Node::Product(factors) => factors.iter().try_fold(Poly::from(1), |product, &factor| {
                Some(product * self.convert(factor, purpose)?).filter(is_small)
            })?,
            scev::Node::Binomial(of, 1) => match self.open.iter().find(|level| level.0 == of) {
                Some(level) => level.1.into(),
                None => {
                    let whole = self.scev.iteration(of, COUNTER_BITS);
                    self.param(whole, purpose)?.into()
                }
            },
            scev::Node::Apply(func, args) if let Some(poly) = self.see_through(e, func, &args, purpose) => poly,
            _ => self.param(e, purpose)?.into(),
        };
        Some(poly).filter(is_small)
    }

    /// `i == 0 ? 0 : i * n` is `i * n`. Jump threading makes such choices of the tests before inner loops.
    fn without_special_case(&mut self, e: Expr, purpose: Purpose) -> Option<Poly> {
        let (offset, terms) = self.scev.terms(e);
        let mut atoms = terms.iter().flat_map(|term| self.scev.factors(term.0));
        let (indicator, condition) = atoms.find_map(|atom| Some((atom, self.scev.indicated(atom)?)))?;
        let scev::Node::Apply(Func::Compare(IntPred::Eq), sides) = self.scev.node(condition).clone() else {
            return None;
        };
        (purpose != Purpose::Data && !self.is_fixed(condition)).then_some(())?;
        let mut parts = [self.scev.constant(offset), self.scev.int_like(e, 0)];
        for (monomial, scale) in terms {
            let (factors, scale) = (self.scev.factors(monomial), self.scev.constant(scale));
            let others = factors.iter().filter(|&&factor| factor != indicator);
            let term = others.fold(scale, |product, &factor| self.scev.mul(product, factor));
            let part = &mut parts[usize::from(factors.contains(&indicator))];
            *part = self.scev.add(*part, term);
        }
        let gap = self.exact_for(sides[0], Sign::Signed, purpose)? - self.exact_for(sides[1], Sign::Signed, purpose)?;
        let counter = gap.counters().max()?;
        let step = gap.step(counter).as_constant().filter(|step| step.abs() == 1)?;
        let extra =
            self.convert(parts[1], purpose)?.substitute(Var::Counter(counter), &(Poly::from(counter) - gap * step));
        extra.is_zero().then(|| self.convert(parts[0], purpose))?
    }

    /// A `freeze` of an index changes nothing, since the tree computes indices from frozen parameters.
    pub(super) fn frozen_index(&mut self, freeze: Value) -> Option<Node> {
        let index = Some(self.function[freeze].args[0]).filter(|&index| self.function[index].ty.is_int())?;
        let node = self.induction(index)?;
        let Kind::Index(poly) = self.nest.nodes[node].kind.clone() else { unreachable!("an induction is an index") };
        self.frozen.insert(freeze, poly);
        Some(node)
    }

    /// The same for a comparison of indices. Unswitching leaves such a `freeze` on the checks that stay in a loop.
    pub(super) fn frozen_test(&mut self, freeze: Value) -> Option<Node> {
        let test = Some(self.function[freeze].args[0]).filter(|&test| self.function[test].ty == Type::BOOL)?;
        let holds = self.scev.expr(test);
        let [poly] = self.constraints(holds)?.try_into().ok()?;
        self.frozen_tests.insert(freeze, poly.clone());
        Some(self.placeholder(Kind::Holds(poly), Type::BOOL))
    }

    fn is_counter(&self, leaf: Expr) -> bool {
        match self.scev.node(leaf) {
            scev::Node::Value(value) => self.frozen.contains_key(value) || self.frozen_tests.contains_key(value),
            node => matches!(node, scev::Node::Binomial(..)),
        }
    }

    fn see_through(&mut self, e: Expr, func: Func, args: &[Expr], purpose: Purpose) -> Option<Poly> {
        let has_counter = self.scev.leaves(e).iter().any(|&leaf| self.is_counter(leaf));
        match (func, args) {
            (Func::Trunc, &[wide]) => self.convert(wide, purpose),
            _ if purpose == Purpose::Data => None,
            // One size is often extended in several ways. A byte or a flag is no size.
            (Func::Extend(sign), &[narrow]) if has_counter || self.scev.bits(narrow) >= 32 => {
                (self.scev.bits(narrow) > 1).then_some(())?;
                self.exact_for(narrow, sign, purpose)
            }
            // An extension, as a mask.
            (Func::Rem(Sign::Unsigned), &[wide, limit]) if self.scev.as_constant(limit)?.to_u64() == Some(1 << 32) => {
                let poly = self.convert(wide, purpose)?;
                self.fit(poly, 32, Sign::Unsigned)
            }
            (Func::ShiftRight(sign), &[whole, amount]) if has_counter => {
                let amount = self.scev.as_constant(amount)?.to_u64().filter(|&amount| amount < 8)?;
                self.divided(whole, sign, 1 << amount, purpose)
            }
            (Func::Div(sign), &[whole, divisor]) if has_counter => {
                let divisor = self.scev.as_constant(divisor)?.to_i64().filter(|divisor| (1..256).contains(divisor))?;
                self.divided(whole, sign, divisor.into(), purpose)
            }
            (Func::Min(sign) | Func::Max(sign), _) if has_counter => {
                let direction = if func == Func::Min(sign) { 1 } else { -1 };
                let all: Vec<_> = args.iter().map(|&arg| self.exact_for(arg, sign, purpose)).collect::<Option<_>>()?;
                all.iter()
                    .find(|&best| all.iter().all(|other| self.proves((other.clone() - best) * direction)))
                    .cloned()
            }
            _ => None,
        }
    }

    /// An exact quotient. Fortran divides strides in bytes by the size of an element, after multiplying by them.
    fn divided(&mut self, whole: Expr, sign: Sign, divisor: i128, purpose: Purpose) -> Option<Poly> {
        let mut poly = self.exact_for(whole, sign, purpose)?;
        let uneven = |poly: &Poly| poly.terms().find(|term| term.1 % divisor != 0).map(|term| term.0.clone());
        while let Some(factors) = uneven(&poly) {
            let stride = factors.iter().find_map(|&var| match var {
                Var::Param(param) if matches!(self.scev.node(self.nest.params[param].expr), scev::Node::Value(_)) => {
                    Some(param)
                }
                _ => None,
            });
            let stride = stride.filter(|_| poly.terms().any(|term| term.0.len() > 1))?;
            let bytes = self.nest.params[stride].expr;
            let size = self.scev.int_like(bytes, divisor);
            let elements = self.scev.binary(Func::Div(Sign::Signed), bytes, size);
            let multiple = Poly::from(self.param(elements, purpose)?) * divisor;
            let extent = Extent::new(&(multiple.clone() - stride), &[])?;
            self.push(Statement::Need(Need { extent, low: Some(0), high: Some(0) }));
            poly = poly.substitute(Var::Param(stride), &multiple);
            // Elsewhere the stride may be used where this need is not tested, unless it is tested before the nest.
            if self.nest.params[stride].loads.is_empty() {
                self.multiples.push((stride, multiple));
            }
        }
        Some(poly.quotient(&Default::default(), divisor))
    }

    fn param(&mut self, e: Expr, purpose: Purpose) -> Option<Param> {
        let mut loads = Vec::new();
        for &leaf in self.scev.leaves(e).iter().filter(|&&leaf| !self.scev.is_invariant(leaf, self.root)) {
            let &scev::Node::Value(value) = self.scev.node(leaf) else { return None };
            let node = *self.nodes.get(&value)?;
            let def = Some(&self.nest.nodes[node]).filter(|def| def.kind == Kind::Load && self.is_visible(value))?;
            let is_uniform = match purpose {
                Purpose::Data => false,
                Purpose::Control => self.sizes.contains(&leaf),
                Purpose::Address => def.accesses[0].address.polys().all(Poly::is_invariant),
            };
            loads.push(is_uniform.then_some((leaf, node))?);
        }
        let is_loaded = !loads.is_empty();
        let param = *self.params.entry(e).or_insert(Param::new(self.nest.params.len()));
        if param.index() == self.nest.params.len() {
            self.nest.params.push(Unknown { expr: e, is_flag: self.scev.bits(e) == 1, loads });
        }
        if is_loaded {
            self.push(Statement::Measure(param));
        }
        Some(param)
    }

    /// Numbers of which `e` is the least.
    fn least_of(&mut self, e: Expr, sign: Sign) -> Option<Vec<Poly>> {
        let is_moving =
            |&(atom, ref scale): &(Expr, crate::ir::Int)| scale.is_one() && !self.scev.is_invariant(atom, self.root);
        let moving =
            self.scev.terms(e).1.into_iter().filter(is_moving).find_map(|(atom, _)| match self.scev.node(atom) {
                scev::Node::Apply(Func::Min(sign), args) => Some((atom, *sign, args.clone())),
                _ => None,
            });
        let Some((atom, order, args)) = moving else { return Some(vec![self.exact(e, sign)?]) };
        let rest = self.scev.sub(e, atom);
        let (rest, bits) = (self.convert(rest, Purpose::Control)?, self.scev.bits(e));
        let choice = |&arg: &Expr| {
            let poly = self.exact(arg, order)? + &rest;
            self.fit(poly, bits, sign)
        };
        args.iter().map(choice).collect()
    }

    /// The limits on the iterations of a loop that takes `count` back edges.
    pub(super) fn trips(&mut self, count: Expr) -> Option<Vec<Poly>> {
        let limits = self.least_of(count, Sign::Unsigned).filter(|limits| limits.iter().all(Poly::is_affine))?;
        limits.into_iter().map(|limit| self.need(&limit, None, Some(MAX_SIZE)).map(|()| limit + 1)).collect()
    }

    /// Whether a condition has nothing in it that changes from one iteration to the next.
    fn is_fixed(&self, e: Expr) -> bool {
        !self.scev.leaves(e).iter().any(|&leaf| self.is_counter(leaf) && !self.scev.is_invariant(leaf, self.root))
    }

    /// Affine polynomials that are all not negative exactly where the condition holds.
    pub(super) fn constraints(&mut self, holds: Expr) -> Option<Vec<Poly>> {
        let (items, multiples) = (self.items.len(), self.multiples.len());
        let found = self.conjuncts(holds, false).filter(|all| all.iter().all(Poly::is_affine));
        if found.is_none() {
            self.items.truncate(items);
            self.multiples.truncate(multiples);
        }
        found
    }

    /// Needs the condition to hold in every iteration that gets here.
    pub(super) fn assume(&mut self, holds: Expr) -> Option<()> {
        self.conjuncts(holds, true)?.iter().try_for_each(|poly| self.need(poly, Some(0), None))
    }

    /// With `may_guess`, the result only implies the condition.
    fn conjuncts(&mut self, holds: Expr, may_guess: bool) -> Option<Vec<Poly>> {
        if self.scev.is_one(holds) {
            return Some(Vec::new());
        } else if self.is_fixed(holds) {
            // A condition and its negation share one parameter.
            let fails = self.scev.not(holds);
            let flag = Poly::from(self.param(holds.min(fails), Purpose::Control)?);
            return Some(vec![if holds < fails { flag - 1 } else { flag * -1 }]);
        }
        let fails = self.scev.not(holds);
        let frozen = |e: Expr| {
            if let scev::Node::Value(value) = self.scev.node(e) { self.frozen_tests.get(value) } else { None }
        };
        if let Some(poly) = frozen(holds).cloned().or_else(|| Some(frozen(fails)?.clone() * -1 - 1)) {
            return Some(vec![poly]);
        }
        match self.scev.node(holds).clone() {
            scev::Node::Apply(Func::Min(Sign::Unsigned), all) => all
                .iter()
                .map(|&part| self.conjuncts(part, may_guess))
                .collect::<Option<Vec<_>>>()
                .map(|all| all.concat()),
            scev::Node::Apply(Func::Compare(pred), args) => self.comparison(pred, args[0], args[1], may_guess),
            _ if may_guess => {
                let scev::Node::Apply(Func::Overflow(op, sign), args) = self.scev.node(fails).clone() else {
                    return None;
                };
                let (a, b) = (self.exact(args[0], sign)?, self.exact(args[1], sign)?);
                let result = match op {
                    BinOp::Add => a + b,
                    BinOp::Sub => a - b,
                    _ => a * b,
                };
                self.fit(result, self.scev.bits(args[0]), sign).map(|_| Vec::new())
            }
            _ => None,
        }
    }

    fn comparison(&mut self, pred: IntPred, a: Expr, b: Expr, may_guess: bool) -> Option<Vec<Poly>> {
        use IntPred::*;
        if pred == Ne
            && self.scev.is_zero(b)
            && matches!(self.scev.node(a), scev::Node::Apply(Func::Min(Sign::Unsigned), _))
        {
            return Some(self.least_of(a, Sign::Unsigned)?.into_iter().map(|poly| poly - 1).collect());
        }
        let sign = pred.sign().unwrap_or(Sign::Signed);
        let gap = self.exact(b, sign)? - self.exact(a, sign)?;
        let negated = gap.clone() * -1;
        Some(match pred {
            Ult | Slt => vec![gap - 1],
            Ule | Sle => vec![gap],
            Ugt | Sgt => vec![negated - 1],
            Uge | Sge => vec![negated],
            Eq => vec![gap, negated],
            Ne => {
                // Of two sides that must never meet, the one that goes up starts below.
                let sides = [gap, negated];
                let innermost = sides[0].counters().max();
                let falls =
                    |side: &&Poly| innermost.is_some_and(|counter| side.step(counter).terms().all(|term| term.1 < 0));
                let side = sides.iter().find(|&side| self.proves(side.clone()));
                vec![side.or(sides.iter().filter(|_| may_guess).find_or_first(falls))?.clone() - 1]
            }
        })
    }
}
