//! Sums and products in canonical form, and polynomials in a loop's iteration number.

use super::evaluate::choose;
use super::{Expr, Func, Node, Scev};
use crate::ir::{Int, Loop, Sign};
use dashu_int::IBig;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

/// The most terms that multiplying out may give, and the most factors that one of them may have.
const MAX_TERMS: usize = 64;
const MAX_FACTORS: usize = 8;
pub const MAX_DEGREE: u32 = 16;

pub type Terms = SmallVec<[(Expr, Int); 4]>;
type Factors = SmallVec<[Expr; 4]>;

impl Scev<'_> {
    /// The constant part of `e`, and its monomials with their coefficients.
    pub fn terms(&self, e: Expr) -> (Int, Terms) {
        match self.node(e) {
            Node::Const(int) => (int.clone(), Terms::new()),
            Node::Sum(offset, terms) => (offset.clone(), terms.iter().cloned().collect()),
            _ => (Int::new(self.bits(e), 0), smallvec![(e, Int::new(self.bits(e), 1))]),
        }
    }

    pub fn factors(&self, monomial: Expr) -> Factors {
        match self.node(monomial) {
            Node::Product(factors) => factors[..].into(),
            _ => smallvec![monomial],
        }
    }

    /// `offset` plus multiples of any expressions.
    pub(super) fn combine(&mut self, mut offset: Int, parts: impl IntoIterator<Item = (Expr, Int)>) -> Expr {
        let mut terms = Terms::new();
        for (part, scale) in parts {
            assert_eq!(self.bits(part), offset.bits(), "the operands of a sum differ in width");
            match self.node(part) {
                Node::Const(int) => offset = offset.add(&int.mul(&scale)),
                Node::Sum(constant, inner) => {
                    offset = offset.add(&constant.mul(&scale));
                    terms.extend(inner.iter().map(|(monomial, coefficient)| (*monomial, coefficient.mul(&scale))));
                }
                _ => terms.push((part, scale)),
            }
        }
        terms.sort_unstable_by_key(|term| term.0);
        let merged = terms.into_iter().coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1.add(&b.1))) } else { Err((a, b)) });
        let terms: Terms = merged.filter(|term| !term.1.is_zero()).collect();
        match &terms[..] {
            [] => self.constant(offset),
            [(only, coefficient)] if offset.is_zero() && coefficient.is_one() => *only,
            _ => self.intern(offset.bits(), Node::Sum(offset, terms.into_iter().collect())),
        }
    }

    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        let one = Int::new(self.bits(a), 1);
        self.combine(Int::new(one.bits(), 0), [(a, one.clone()), (b, one)])
    }

    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        let bits = self.bits(a);
        self.combine(Int::new(bits, 0), [(a, Int::new(bits, 1)), (b, Int::new(bits, -1))])
    }

    /// `e + amount`.
    pub fn offset(&mut self, e: Expr, amount: impl Into<IBig>) -> Expr {
        let bits = self.bits(e);
        self.combine(Int::new(bits, amount), [(e, Int::new(bits, 1))])
    }

    /// `e * factor`.
    pub fn scale(&mut self, e: Expr, factor: impl Into<IBig>) -> Expr {
        let bits = self.bits(e);
        self.combine(Int::new(bits, 0), [(e, Int::new(bits, factor))])
    }

    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        let bits = self.bits(a);
        assert_eq!(bits, self.bits(b), "the operands of a product differ in width");
        let ((a0, a_terms), (b0, b_terms)) = (self.terms(a), self.terms(b));
        if a_terms.len() * b_terms.len() > MAX_TERMS {
            return self.unexpanded_product(a, b);
        }
        let mut parts = vec![(b, a0)];
        for (x, x_scale) in a_terms {
            parts.push((x, x_scale.mul(&b0)));
            for (y, y_scale) in &b_terms {
                let factors = self.factors(x).into_iter().chain(self.factors(*y)).collect();
                let Some(product) = self.monomial(bits, factors) else { return self.unexpanded_product(a, b) };
                parts.push((product, x_scale.mul(y_scale)));
            }
        }
        self.combine(Int::new(bits, 0), parts)
    }

    fn unexpanded_product(&mut self, a: Expr, b: Expr) -> Expr {
        self.intern(self.bits(a), Node::Apply(Func::Mul, [a.min(b), a.max(b)].into()))
    }

    /// The product of atoms, which is a sum if two of them are binomials of one loop.
    fn monomial(&mut self, bits: u32, mut factors: Factors) -> Option<Expr> {
        factors.sort_unstable();
        factors.dedup_by(|a, b| a == b && (bits == 1 || self.indicated(*a).is_some()));
        let clash = (0..factors.len()).tuple_combinations().find_map(|(i, j)| {
            match (self.node(factors[i]), self.node(factors[j])) {
                (&Node::Binomial(of, p), &Node::Binomial(other, q)) if of == other => Some((i, j, of, p, q)),
                _ => None,
            }
        });
        let Some((i, j, target, p, q)) = clash else {
            return (factors.len() <= MAX_FACTORS).then(|| self.product_of_atoms(bits, &factors));
        };
        if p + q > MAX_DEGREE {
            return None;
        }
        // Two subsets of sizes p and q have a union of some size n: pick it, then the first, then the overlap.
        factors.remove(j);
        let mut parts = Terms::new();
        for n in p.max(q)..=p + q {
            factors[i] = self.intern(bits, Node::Binomial(target, n));
            let ways = choose(&n.into(), p) * choose(&p.into(), p + q - n);
            parts.push((self.monomial(bits, factors.clone())?, Int::new(bits, ways)));
        }
        Some(self.combine(Int::new(bits, 0), parts))
    }

    /// The product of some of a monomial's factors.
    pub(super) fn product_of_atoms(&mut self, bits: u32, sorted: &[Expr]) -> Expr {
        match sorted {
            [] => self.int(bits, 1),
            [only] => *only,
            _ => self.intern(bits, Node::Product(sorted.into())),
        }
    }

    /// `[a, b, c..]` such that `e` is the recurrence `{a,+,b,+,c..}` of the loop, with invariant parts.
    pub fn recurrence_in(&mut self, e: Expr, target: Loop) -> Option<Vec<Expr>> {
        if self.is_invariant(e, target) {
            return Some(vec![e]);
        }
        let (offset, terms) = self.terms(e);
        let bits = offset.bits();
        let mut columns = vec![vec![(self.int(bits, 1), offset)]];
        for (monomial, coefficient) in terms {
            let (fixed, moving): (Factors, Factors) =
                self.factors(monomial).into_iter().partition(|&factor| self.is_invariant(factor, target));
            let degree = match moving.iter().map(|&factor| self.node(factor)).at_most_one().ok()? {
                None => 0,
                Some(&Node::Binomial(of, degree)) if of == target => degree as usize,
                Some(_) => return None,
            };
            columns.resize(columns.len().max(degree + 1), Vec::new());
            columns[degree].push((self.product_of_atoms(bits, &fixed), coefficient));
        }
        Some(columns.into_iter().map(|column| self.combine(Int::new(bits, 0), column)).collect())
    }

    /// The inverse of `recurrence_in`.
    pub fn recurrence(&mut self, target: Loop, parts: &[Expr]) -> Expr {
        (1..).zip(&parts[1..]).fold(parts[0], |sum, (degree, &part)| {
            let binomial = self.intern(self.bits(part), Node::Binomial(target, degree));
            let term = self.mul(part, binomial);
            self.add(sum, term)
        })
    }

    /// `(start, step)`, both invariant, such that `e` is `start + step * iteration`.
    pub fn affine_in(&mut self, e: Expr, target: Loop) -> Option<(Expr, Expr)> {
        match self.recurrence_in(e, target)?[..] {
            [start] => Some((start, self.int_like(e, 0))),
            [start, step] => Some((start, step)),
            _ => None,
        }
    }

    /// `(quotient, remainder)` with `n = quotient * d + remainder`, where the quotient takes every
    /// term that visibly is a multiple of `d`. Coefficients are read as signed.
    pub fn divide(&mut self, n: Expr, d: Expr) -> (Expr, Expr) {
        let (bits, (offset, terms)) = (self.bits(n), self.terms(n));
        let (constant, d_terms) = self.terms(d);
        let leading = d_terms.into_iter().map(|(monomial, scale)| (self.factors(monomial), scale));
        let (needed, scale) = leading.max_by_key(|term| term.0.len()).unwrap_or((Factors::new(), constant));
        if scale.is_zero() {
            return (d, n);
        }
        let scale = scale.value(Sign::Signed);
        let mut parts = Terms::new();
        for (monomial, coefficient) in terms {
            let (mut factors, coefficient) = (self.factors(monomial), coefficient.value(Sign::Signed));
            let mut take = |factor| factors.iter().position(|other| other == factor).map(|at| factors.remove(at));
            if (&coefficient % &scale).is_zero() && needed.iter().all(|factor| take(factor).is_some()) {
                parts.push((self.product_of_atoms(bits, &factors), Int::new(bits, coefficient / &scale)));
            }
        }
        let whole = if needed.is_empty() { offset.value(Sign::Signed) / scale } else { IBig::ZERO };
        let quotient = self.combine(Int::new(bits, whole), parts);
        let taken = self.mul(quotient, d);
        (quotient, self.sub(n, taken))
    }
}
