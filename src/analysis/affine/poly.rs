//! Polynomials in the counters of a nest and in unknowns that the nest does not change.

use cranelift_entity::entity_impl;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;
use std::{fmt, ops};

/// The variable of one loop. It goes up in steps of 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Counter(u32);
entity_impl!(Counter, "i");

/// A size, a stride or any other integer that is the same throughout a nest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Param(u32);
entity_impl!(Param, "p");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Var {
    Param(Param),
    Counter(Counter),
    /// The counter at the second of two points that are compared.
    Twin(Counter),
}

/// Sorted factors; none for the constant term.
pub type Monomial = SmallVec<[Var; 2]>;

/// No coefficient is 0.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(BTreeMap<Monomial, i128>);

impl Var {
    pub fn is_param(self) -> bool {
        matches!(self, Self::Param(_))
    }
}

impl Poly {
    pub fn term(mut factors: Monomial, coefficient: i128) -> Self {
        factors.sort_unstable();
        Self((coefficient != 0).then_some((factors, coefficient)).into_iter().collect())
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, i128)> + Clone {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    /// The terms that are wanted.
    pub fn filter(&self, is_wanted: impl Fn(&Monomial, i128) -> bool) -> Self {
        Self(self.terms().filter(|term| is_wanted(term.0, term.1)).map(|(m, c)| (m.clone(), c)).collect())
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.0.keys().flatten().copied()
    }

    pub fn counters(&self) -> impl Iterator<Item = Counter> {
        self.vars().filter_map(|var| if let Var::Counter(counter) = var { Some(counter) } else { None })
    }

    pub fn mentions(&self, counter: Counter) -> bool {
        self.counters().contains(&counter)
    }

    pub fn is_invariant(&self) -> bool {
        self.vars().all(Var::is_param)
    }

    /// Whether each counter is multiplied by a constant only.
    pub fn is_affine(&self) -> bool {
        self.0.keys().all(|factors| factors.len() == 1 || factors.iter().all(|var| var.is_param()))
    }

    /// Whether each counter is multiplied by an invariant only.
    pub fn is_strided(&self) -> bool {
        self.0.keys().all(|factors| factors.iter().filter(|var| !var.is_param()).count() <= 1)
    }

    pub fn constant_term(&self) -> i128 {
        self.0.get(&Monomial::new()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.vars().next().is_none().then(|| self.constant_term())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// How much it grows when the counter goes up by 1.
    pub fn step(&self, counter: Counter) -> Self {
        self.substitute(Var::Counter(counter), &(Self::from(counter) + 1)) - self
    }

    pub fn substitute(&self, var: Var, value: &Self) -> Self {
        if !self.vars().contains(&var) {
            return self.clone();
        }
        let replaced = |(factors, coefficient): (&Monomial, i128)| {
            let rest = Self::term(factors.iter().copied().filter(|&other| other != var).collect(), coefficient);
            factors.iter().filter(|&&other| other == var).fold(rest, |product, _| product * value)
        };
        self.terms().map(replaced).sum()
    }

    /// The same at a second point, which has only the `shared` counters in common with the first.
    pub fn twin(&self, shared: &[Counter]) -> Self {
        let rename = |&var: &Var| match var {
            Var::Counter(counter) if !shared.contains(&counter) => Var::Twin(counter),
            _ => var,
        };
        self.terms().map(|(factors, coefficient)| Self::term(factors.iter().map(rename).collect(), coefficient)).sum()
    }

    /// The terms that are multiples of this one, divided by it.
    pub fn quotient(&self, divisor: &Monomial, scale: i128) -> Self {
        let divided = |(factors, coefficient): (&Monomial, i128)| {
            let mut rest = factors.clone();
            for factor in divisor {
                rest.remove(rest.iter().position(|other| other == factor)?);
            }
            (coefficient % scale == 0).then(|| Self::term(rest, coefficient / scale))
        };
        self.terms().filter_map(divided).sum()
    }

    pub fn evaluate(&self, value: impl Fn(Var) -> i128) -> i128 {
        self.terms().map(|(factors, scale)| factors.iter().map(|&var| value(var)).product::<i128>() * scale).sum()
    }

    fn add_term(&mut self, factors: &Monomial, amount: i128) {
        let coefficient = self.0.entry(factors.clone()).or_default();
        *coefficient += amount;
        if *coefficient == 0 {
            self.0.remove(factors);
        }
    }
}

impl From<i128> for Poly {
    fn from(constant: i128) -> Self {
        Self::term(Monomial::new(), constant)
    }
}

impl From<Var> for Poly {
    fn from(var: Var) -> Self {
        Self::term(smallvec![var], 1)
    }
}

impl From<Counter> for Poly {
    fn from(counter: Counter) -> Self {
        Var::Counter(counter).into()
    }
}

impl From<Param> for Poly {
    fn from(param: Param) -> Self {
        Var::Param(param).into()
    }
}

impl From<&Poly> for Poly {
    fn from(poly: &Poly) -> Self {
        poly.clone()
    }
}

impl<T: Into<Poly>> ops::Add<T> for Poly {
    type Output = Self;
    fn add(mut self, other: T) -> Self {
        other.into().terms().for_each(|(factors, amount)| self.add_term(factors, amount));
        self
    }
}

impl<T: Into<Poly>> ops::Sub<T> for Poly {
    type Output = Self;
    fn sub(mut self, other: T) -> Self {
        other.into().terms().for_each(|(factors, amount)| self.add_term(factors, -amount));
        self
    }
}

impl<T: Into<Poly>> ops::Mul<T> for Poly {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let other = other.into();
        let pairs = self.terms().cartesian_product(other.terms());
        pairs.map(|((a, x), (b, y))| Self::term(a.iter().chain(b).copied().collect(), x * y)).sum()
    }
}

impl std::iter::Sum for Poly {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), ops::Add::add)
    }
}

impl fmt::Debug for Poly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |var: &Var| match var {
            Var::Param(param) => format!("*{param}"),
            Var::Counter(counter) => format!("*{counter}"),
            Var::Twin(counter) => format!("*{counter}'"),
        };
        let mut terms = self.terms().map(|(factors, scale)| format!("{scale}{}", factors.iter().map(name).join("")));
        write!(f, "({})", terms.join(" + "))
    }
}
