//! Linear forms, and the problem that is built from bounds on them.

use super::{Formula, Interval, Var};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub type Terms = SmallVec<[(Var, i128); 3]>;

/// Operations give `None` on overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i128,
    /// Sorted, without zeros.
    pub terms: Terms,
}

pub fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b > 1 {
        (a, b) = (b, a % b);
    }
    i128::try_from(if b == 1 { 1 } else { a }).unwrap_or(1)
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self { constant, terms: Terms::new() }
    }

    pub fn var(var: Var) -> Self {
        Self { constant: 0, terms: smallvec![(var, 1)] }
    }

    /// `self + scale * other`.
    pub fn plus(&self, scale: i128, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(scale)?)?;
        for &(var, coefficient) in &other.terms {
            let coefficient = coefficient.checked_mul(scale)?;
            match sum.terms.binary_search_by_key(&var, |term| term.0) {
                Ok(at) => sum.terms[at].1 = sum.terms[at].1.checked_add(coefficient)?,
                Err(at) => sum.terms.insert(at, (var, coefficient)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        Some(sum)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(-1, other)
    }
}

impl Interval {
    pub const fn between(low: i128, high: i128) -> Self {
        Self { low: Some(low), high: Some(high) }
    }

    pub const fn exactly(value: i128) -> Self {
        Self::between(value, value)
    }

    pub const fn at_least(low: i128) -> Self {
        Self { low: Some(low), high: None }
    }

    pub const fn at_most(high: i128) -> Self {
        Self { low: None, high: Some(high) }
    }

    fn covers(self, other: Self) -> bool {
        self.low.is_none_or(|low| other.low.is_some_and(|own| own >= low))
            && self.high.is_none_or(|high| other.high.is_some_and(|own| own <= high))
    }

    fn misses(self, other: Self) -> bool {
        let is_below = |a: Self, b: Self| a.high.zip(b.low).is_some_and(|(high, low)| high < low);
        is_below(self, other) || is_below(other, self) || is_below(self, self)
    }
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    fn is_true(&self) -> bool {
        matches!(self, Self::All(parts) if parts.is_empty())
    }

    fn is_false(&self) -> bool {
        matches!(self, Self::Any(parts) if parts.is_empty())
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| !part.is_true()).collect();
        match parts.len() {
            _ if parts.iter().any(Self::is_false) => Self::FALSE,
            1 => parts.remove(0),
            _ => Self::All(parts),
        }
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| !part.is_false()).collect();
        match parts.len() {
            _ if parts.iter().any(Self::is_true) => Self::TRUE,
            1 => parts.remove(0),
            _ => Self::Any(parts),
        }
    }
}

#[derive(Default)]
pub struct Problem {
    pub domains: Vec<Interval>,
    /// The variables that stand for sums of the others.
    pub sums: Vec<(Var, Terms)>,
    pub formulas: Vec<Formula>,
    names: FxHashMap<Terms, Var>,
}

impl Problem {
    pub fn var(&mut self, domain: Interval) -> Var {
        self.domains.push(domain);
        self.domains.len() - 1
    }

    /// The values that `form` takes over the domains of its variables.
    pub fn interval(&self, form: &Linear) -> Interval {
        form.terms.iter().fold(Interval::exactly(form.constant), |sum, &(var, scale)| {
            let Interval { low, high } = self.domains[var];
            let (low, high) = if scale > 0 { (low, high) } else { (high, low) };
            let add = |sum: Option<i128>, end: Option<i128>| sum?.checked_add(end?.checked_mul(scale)?);
            Interval { low: add(sum.low, low), high: add(sum.high, high) }
        })
    }

    /// That `form` lies in `interval`. The bounds are rounded inwards, since all variables are integers.
    pub fn within(&mut self, form: &Linear, interval: Interval) -> Option<Formula> {
        let possible = self.interval(form);
        if interval.misses(possible) {
            return Some(Formula::FALSE);
        }
        if interval.covers(possible) {
            return Some(Formula::TRUE);
        }
        let (unit, direction) = (form.terms.iter().fold(0, |unit, term| gcd(unit, term.1)), form.terms[0].1.signum());
        let moved = |end: Option<i128>| match end {
            Some(end) => end.checked_sub(form.constant)?.checked_mul(direction).map(Some),
            None => Some(None),
        };
        let (low, high) = (moved(interval.low)?, moved(interval.high)?);
        let (low, high) = if direction > 0 { (low, high) } else { (high, low) };
        let interval = match unit {
            1 => Interval { low, high },
            _ => Interval {
                low: low.map(|low| low.div_euclid(unit) + i128::from(low.rem_euclid(unit) != 0)),
                high: high.map(|high| high.div_euclid(unit)),
            },
        };
        if let [(var, _)] = form.terms[..] {
            return Some(Formula::Within(var, interval));
        }
        let terms = form.terms.iter().map(|&(var, scale)| Some((var, (scale / unit).checked_mul(direction)?)));
        let var = *self.names.entry(terms.collect::<Option<_>>()?).or_insert_with_key(|terms| {
            self.sums.push((self.domains.len(), terms.clone()));
            self.domains.push(Interval::default());
            self.domains.len() - 1
        });
        Some(Formula::Within(var, interval))
    }
}
