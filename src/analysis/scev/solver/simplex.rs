//! The simplex method for bounds that come and go, after Dutertre and de Moura, without fractions.

use super::linear::{Problem, gcd};
use super::{Interval, Var};

const MAX_PIVOTS: u32 = 400;

/// The case splits that something depends on, one bit per level.
pub type Reasons = u64;

pub enum Stop {
    Conflict(Reasons),
    /// A solution, an overflow or the end of a budget.
    Unrefuted,
}

#[derive(Clone, Copy)]
struct Bound {
    value: i128,
    reasons: Reasons,
}

#[derive(Clone, Copy)]
enum Place {
    Row(usize),
    Column(usize),
}

/// `var * denominator` is the sum of the columns times the coefficients, which now is `numerator`.
struct Row {
    var: Var,
    denominator: i128,
    coefficients: Vec<i128>,
    numerator: i128,
}

const LOW: usize = 0;
const HIGH: usize = 1;

pub struct Simplex {
    bounds: Vec<[Option<Bound>; 2]>,
    places: Vec<Place>,
    rows: Vec<Row>,
    /// Each with its value, which is within its bounds.
    columns: Vec<(Var, i128)>,
    trail: Vec<(Var, usize, Option<Bound>)>,
    pivots: u32,
}

fn checked(value: Option<i128>) -> Result<i128, Stop> {
    value.ok_or(Stop::Unrefuted)
}

/// `a * b + c`.
fn mul_add(a: i128, b: i128, c: i128) -> Result<i128, Stop> {
    match a {
        0 => Ok(c),
        1 => checked(c.checked_add(b)),
        -1 => checked(c.checked_sub(b)),
        _ => checked(a.checked_mul(b).and_then(|product| product.checked_add(c))),
    }
}

impl Simplex {
    pub fn new(problem: &Problem) -> Self {
        let mut places = vec![Place::Column(0); problem.domains.len()];
        for (row, (var, _)) in problem.sums.iter().enumerate() {
            places[*var] = Place::Row(row);
        }
        let (mut columns, mut column_of) = (Vec::new(), Vec::new());
        for (var, place) in places.iter_mut().enumerate() {
            column_of.push(columns.len());
            if let Place::Column(column) = place {
                *column = columns.len();
                columns.push((var, 0));
            }
        }
        let rows = problem.sums.iter().map(|(var, terms)| {
            let mut coefficients = vec![0; columns.len()];
            terms.iter().for_each(|&(var, scale)| coefficients[column_of[var]] = scale);
            Row { var: *var, denominator: 1, coefficients, numerator: 0 }
        });
        Self {
            bounds: vec![[None; 2]; places.len()],
            places,
            rows: rows.collect(),
            columns,
            trail: Vec::new(),
            pivots: 0,
        }
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (var, side, old) in self.trail.drain(mark..).rev() {
            self.bounds[var][side] = old;
        }
    }

    pub fn restrict(&mut self, var: Var, interval: Interval, reasons: Reasons) -> Result<(), Stop> {
        for (side, value) in [(LOW, interval.low), (HIGH, interval.high)] {
            let Some(value) = value else { continue };
            let excludes = |other: i128| if side == LOW { other < value } else { other > value };
            if self.bounds[var][side].is_some_and(|old| !excludes(old.value)) {
                continue;
            }
            if let Some(opposite) = self.bounds[var][1 - side].filter(|opposite| excludes(opposite.value)) {
                return Err(Stop::Conflict(reasons | opposite.reasons));
            }
            self.trail.push((var, side, self.bounds[var][side].replace(Bound { value, reasons })));
            if let Place::Column(column) = self.places[var]
                && excludes(self.columns[column].1)
            {
                self.set_column(column, value)?;
            }
        }
        Ok(())
    }

    /// The current value of `var`, rounded down and up.
    pub fn value(&self, var: Var) -> (i128, i128) {
        match self.places[var] {
            Place::Column(column) => (self.columns[column].1, self.columns[column].1),
            Place::Row(row) => self.rows[row].value(),
        }
    }

    /// The first variable whose value is no integer.
    pub fn fractional(&self) -> Option<Var> {
        self.rows.iter().filter(|row| row.value().0 != row.value().1).map(|row| row.var).min()
    }

    /// Moves to a solution of all the bounds. Taking the least variable each time avoids cycles.
    pub fn solve(&mut self) -> Result<(), Stop> {
        while let Some((_, row, side, broken)) = self.broken_bounds().min_by_key(|broken| broken.0) {
            let (mut reasons, mut entering) = (broken.reasons, None::<(Var, usize)>);
            for (column, &coefficient) in self.rows[row].coefficients.iter().enumerate().filter(|pair| *pair.1 != 0) {
                let (var, value) = self.columns[column];
                let way = if (coefficient > 0) == (side == LOW) { HIGH } else { LOW };
                match self.bounds[var][way].filter(|bound| bound.value == value) {
                    Some(blocking) => reasons |= blocking.reasons,
                    None => entering = Some(entering.map_or((var, column), |other| other.min((var, column)))),
                }
            }
            let (_, column) = entering.ok_or(Stop::Conflict(reasons))?;
            self.pivots += 1;
            if self.pivots > MAX_PIVOTS {
                return Err(Stop::Unrefuted);
            }
            self.pivot(row, column, broken.value)?;
        }
        Ok(())
    }

    fn broken_bounds(&self) -> impl Iterator<Item = (Var, usize, usize, Bound)> {
        self.rows.iter().enumerate().filter_map(|(index, row)| {
            let ([low, high], (floor, ceiling)) = (&self.bounds[row.var], row.value());
            let below = low.filter(|low| floor < low.value).map(|low| (row.var, index, LOW, low));
            below.or_else(|| high.filter(|high| ceiling > high.value).map(|high| (row.var, index, HIGH, high)))
        })
    }

    fn set_column(&mut self, column: usize, value: i128) -> Result<(), Stop> {
        let change = checked(value.checked_sub(self.columns[column].1))?;
        self.columns[column].1 = value;
        for row in &mut self.rows {
            row.numerator = mul_add(row.coefficients[column], change, row.numerator)?;
        }
        Ok(())
    }

    /// Exchanges the variables of a row and a column; the one that leaves its row takes `value`.
    fn pivot(&mut self, index: usize, column: usize, value: i128) -> Result<(), Stop> {
        let (entering, leaving) = (self.columns[column].0, self.rows[index].var);
        (self.places[entering], self.places[leaving]) = (Place::Row(index), Place::Column(column));
        self.columns[column] = (leaving, value);

        let row = &mut self.rows[index];
        let mut solved = std::mem::take(&mut row.coefficients);
        let sign = solved[column].signum();
        let denominator = mul_add(sign, std::mem::replace(&mut solved[column], -row.denominator), 0)?;
        for coefficient in &mut solved {
            *coefficient = mul_add(-sign, *coefficient, 0)?;
        }
        (row.var, row.denominator) = (entering, denominator);
        for row in self.rows.iter_mut().filter(|row| row.coefficients.get(column).is_some_and(|&scale| scale != 0)) {
            let scale = std::mem::take(&mut row.coefficients[column]);
            for (own, &other) in row.coefficients.iter_mut().zip(&solved) {
                *own = mul_add(other, scale, mul_add(denominator, *own, 0)?)?;
            }
            row.denominator = mul_add(denominator, row.denominator, 0)?;
            row.refresh(&self.columns)?;
        }
        self.rows[index].coefficients = solved;
        self.rows[index].refresh(&self.columns)
    }
}

impl Row {
    fn value(&self) -> (i128, i128) {
        if self.denominator == 1 {
            return (self.numerator, self.numerator);
        }
        let floor = self.numerator.div_euclid(self.denominator);
        (floor, floor + i128::from(floor.wrapping_mul(self.denominator) != self.numerator))
    }

    fn refresh(&mut self, columns: &[(Var, i128)]) -> Result<(), Stop> {
        if self.denominator > 1 {
            let unit = self.coefficients.iter().fold(self.denominator, |unit, &scale| gcd(scale, unit));
            if unit > 1 {
                self.denominator /= unit;
                self.coefficients.iter_mut().for_each(|scale| *scale /= unit);
            }
        }
        let mut terms = self.coefficients.iter().zip(columns);
        self.numerator = terms.try_fold(0, |sum, (&scale, &(_, value))| mul_add(scale, value, sum))?;
        Ok(())
    }
}
