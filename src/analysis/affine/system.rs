//! Fourier–Motzkin elimination. A *system* is a list of polynomials, and stands for the points where none is negative.
//!
//! Each monomial is an unknown integer of its own, and past a budget constraints are dropped. Both only add points, so
//! "empty" and every bound are true of the real set.

use super::{Monomial, Poly};
use itertools::Itertools;
use std::collections::BTreeMap;

const MAX_ROWS: usize = 96;
const MAX_COEFFICIENT: i128 = 1 << 56;

/// Coefficients, each with the least constant that was found for them.
#[derive(Default)]
struct Rows {
    rows: BTreeMap<Vec<i128>, i128>,
    is_contradictory: bool,
}

impl Rows {
    /// Each row has one more column than there are unknowns, which is 0.
    fn new(system: &[Poly], unknowns: &[&Monomial]) -> Self {
        let mut rows = Self::default();
        system.iter().for_each(|poly| rows.add(dense(poly, unknowns, 0), poly.constant_term()));
        rows
    }

    fn add(&mut self, mut row: Vec<i128>, constant: i128) {
        let divisor = row.iter().fold(0, |divisor, &coefficient| gcd(divisor, coefficient));
        if divisor == 0 {
            self.is_contradictory |= constant < 0;
            return;
        }
        row.iter_mut().for_each(|coefficient| *coefficient /= divisor);
        // The rest is an integer, so the constant rounds down.
        let constant = constant.div_euclid(divisor);
        if self.rows.len() < MAX_ROWS && row.iter().chain([&constant]).all(|number| number.abs() < MAX_COEFFICIENT) {
            self.rows.entry(row).and_modify(|known| *known = constant.min(*known)).or_insert(constant);
        }
    }

    fn eliminate(&mut self, mut columns: Vec<usize>) {
        while !self.is_contradictory {
            // A coefficient of 1 loses no integer information, so such columns go first.
            let price = |&column: &usize| {
                let count = |sign| self.rows.keys().filter(|row| row[column].signum() == sign).count();
                (self.rows.keys().any(|row| row[column].abs() > 1), count(1) * count(-1))
            };
            let Some(place) = columns.iter().position_min_by_key(|column| price(column)) else { return };
            let column = columns.swap_remove(place);
            let (lower, upper): (Vec<_>, Vec<_>) =
                self.rows.extract_if(.., |row, _| row[column] != 0).partition(|(row, _)| row[column] > 0);
            for ((a, a_constant), (b, b_constant)) in lower.iter().cartesian_product(&upper) {
                let mix = |x: i128, y: i128| x * -b[column] + y * a[column];
                self.add(a.iter().zip(b).map(|(&x, &y)| mix(x, y)).collect(), mix(*a_constant, *b_constant));
            }
        }
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn unknowns<'a>(polys: impl IntoIterator<Item = &'a Poly>) -> Vec<&'a Monomial> {
    let all = polys.into_iter().flat_map(Poly::terms).map(|term| term.0);
    all.filter(|factors| !factors.is_empty()).sorted().dedup().collect()
}

fn dense(poly: &Poly, unknowns: &[&Monomial], last: i128) -> Vec<i128> {
    let mut row = vec![0; unknowns.len()];
    for (factors, coefficient) in poly.terms() {
        if let Ok(column) = unknowns.binary_search(&factors) {
            row[column] = coefficient;
        }
    }
    row.push(last);
    row
}

/// Whether the system certainly has no point, whatever its parameters are.
pub fn is_empty(system: &[Poly]) -> bool {
    let unknowns = unknowns(system);
    let mut rows = Rows::new(system, &unknowns);
    rows.eliminate((0..unknowns.len()).collect());
    rows.is_contradictory
}

/// Invariants that `goal` is at least, at every point of the system. `None` if there is none.
fn least_values(goal: &Poly, system: &[Poly]) -> Option<Vec<Poly>> {
    let unknowns = unknowns(system.iter().chain([goal]));
    let mut rows = Rows::new(system, &unknowns);
    // The last column stands for a number that is at least the goal.
    rows.add(dense(&(goal.clone() * -1), &unknowns, 1), -goal.constant_term());
    rows.eliminate(unknowns.iter().positions(|factors| !factors.iter().all(|var| var.is_param())).collect());
    if rows.is_contradictory {
        return Some(vec![Poly::default()]);
    }
    let bound = |(row, &constant): (&Vec<i128>, &i128)| {
        let terms = unknowns.iter().zip(row).map(|(&factors, &scale)| Poly::term(factors.clone(), -scale));
        (row[unknowns.len()] == 1).then(|| terms.sum::<Poly>() - constant)
    };
    Some(rows.rows.iter().filter_map(bound).collect_vec()).filter(|bounds| !bounds.is_empty())
}

/// The values that a polynomial takes in a set, in terms of the parameters: the sum of its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub parts: Vec<Part>,
}

/// `scale` times a number from the greatest of `low` to the least of `high`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub scale: Poly,
    pub low: Vec<Poly>,
    pub high: Vec<Poly>,
}

impl Extent {
    /// `None` if a counter has no bound, or multiplies another.
    pub fn new(poly: &Poly, system: &[Poly]) -> Option<Self> {
        poly.is_strided().then_some(())?;
        let mut groups = BTreeMap::<Monomial, Poly>::new();
        for (factors, coefficient) in poly.terms() {
            let (scale, rest) = match factors.split_last() {
                Some((last, scale)) if !last.is_param() => (scale.into(), Monomial::from_slice(&[*last])),
                _ => (Monomial::new(), factors.clone()),
            };
            let group = groups.entry(scale).or_default();
            *group = std::mem::take(group) + Poly::term(rest, coefficient);
        }
        let part = |(scale, affine): (Monomial, Poly)| {
            let (low, negated) = (least_values(&affine, system)?, least_values(&(affine * -1), system)?);
            Some(Part { scale: Poly::term(scale, 1), low, high: negated.into_iter().map(|poly| poly * -1).collect() })
        };
        Some(Self { parts: groups.into_iter().map(part).collect::<Option<_>>()? })
    }

    /// Makes room for values that are up to this much greater.
    pub fn widen(&mut self, amount: i128) {
        let zero = || vec![Poly::default()];
        if self.parts.first().is_none_or(|part| part.scale != 1.into()) {
            self.parts.insert(0, Part { scale: 1.into(), low: zero(), high: zero() });
        }
        self.parts[0].high.iter_mut().for_each(|high| *high = std::mem::take(high) + amount);
    }

    pub fn polys(&self) -> impl Iterator<Item = &Poly> {
        self.parts.iter().flat_map(|part| part.low.iter().chain(&part.high).chain([&part.scale]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::affine::{Counter, Param, Var};
    use cranelift_entity::EntityRef;

    const SIDE: i128 = 4;

    fn vars() -> [Var; 4] {
        [
            Var::Param(Param::new(0)),
            Var::Counter(Counter::new(0)),
            Var::Counter(Counter::new(1)),
            Var::Twin(Counter::new(0)),
        ]
    }

    fn affine(rng: &mut fastrand::Rng) -> Poly {
        vars().map(|var| Poly::from(var) * rng.i128(-3..=3)).into_iter().sum::<Poly>() + rng.i128(-6..=6)
    }

    #[test]
    fn answers_agree_with_enumeration() {
        let (mut rng, mut empty) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..300 {
            let mut system = vars().into_iter().flat_map(|var| [var.into(), Poly::from(SIDE) - var]).collect_vec();
            system.extend((0..3).map(|_| affine(&mut rng)));
            let goal = affine(&mut rng) + Poly::from(vars()[0]) * vars()[1] * rng.i128(-2..=2);
            let (says_empty, extent) = (is_empty(&system), Extent::new(&goal, &system));
            empty += usize::from(says_empty);
            for point in vars().map(|_| 0..=SIDE).into_iter().multi_cartesian_product() {
                let at = |poly: &Poly| poly.evaluate(|var| point[vars().iter().position(|&v| v == var).unwrap()]);
                if system.iter().all(|poly| at(poly) >= 0) {
                    assert!(!says_empty, "{system:?} holds {point:?}");
                    let (mut low, mut high) = (0, 0);
                    for part in &extent.as_ref().unwrap().parts {
                        low += at(&part.scale) * part.low.iter().map(at).max().unwrap();
                        high += at(&part.scale) * part.high.iter().map(at).min().unwrap();
                    }
                    assert!((low..=high).contains(&at(&goal)), "{goal:?} at {point:?} of {system:?}");
                }
            }
        }
        assert!(empty > 30, "only {empty} systems were found to be empty");
    }

    #[test]
    fn only_integer_points_count() {
        let twice = Poly::from(vars()[1]) * 2;
        assert!(is_empty(&[twice.clone() - 1, Poly::from(1) - &twice]));
        assert!(!is_empty(&[twice.clone() - 1, Poly::from(2) - &twice]));
    }
}
