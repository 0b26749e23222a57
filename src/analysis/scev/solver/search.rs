//! Case splits over the simplex method, skipping those that a conflict does not depend on.

use super::linear::Problem;
use super::simplex::{Reasons, Simplex, Stop};
use super::{Formula, Interval};

/// The most cases in one proof.
const MAX_CASES: u32 = 300;
/// The most splits of a fraction into the integers on either side, which need not ever end.
const MAX_ROUNDINGS: u32 = 6;

struct Search<'a> {
    simplex: Simplex,
    /// The disjunctions that must hold in the current case.
    open: Vec<(&'a [Formula], Reasons)>,
    cases: u32,
    roundings: u32,
}

pub fn is_unsatisfiable(problem: &Problem) -> bool {
    let mut search = Search { simplex: Simplex::new(problem), open: Vec::new(), cases: 0, roundings: 0 };
    let mut domains = problem.domains.iter().enumerate();
    let assumed = domains
        .try_for_each(|(var, &domain)| search.simplex.restrict(var, domain, 0))
        .and_then(|()| problem.formulas.iter().try_for_each(|formula| search.assume(formula, 0)));
    matches!(assumed.err().unwrap_or_else(|| search.explore(0)), Stop::Conflict(_))
}

impl<'a> Search<'a> {
    fn assume(&mut self, formula: &'a Formula, reasons: Reasons) -> Result<(), Stop> {
        match formula {
            Formula::Within(var, interval) => self.simplex.restrict(*var, *interval, reasons),
            Formula::All(parts) => parts.iter().try_for_each(|part| self.assume(part, reasons)),
            Formula::Any(parts) if parts.is_empty() => Err(Stop::Conflict(reasons)),
            Formula::Any(parts) => {
                self.open.push((parts, reasons));
                Ok(())
            }
        }
    }

    fn is_met(&self, formula: &Formula) -> bool {
        match formula {
            Formula::Within(var, Interval { low, high }) => {
                let (floor, ceiling) = self.simplex.value(*var);
                low.is_none_or(|low| floor >= low) && high.is_none_or(|high| ceiling <= high)
            }
            Formula::All(parts) => parts.iter().all(|part| self.is_met(part)),
            Formula::Any(parts) => parts.iter().any(|part| self.is_met(part)),
        }
    }

    fn explore(&mut self, level: u32) -> Stop {
        self.cases += 1;
        if let Err(stop) = self.simplex.solve() {
            return stop;
        }
        if self.cases > MAX_CASES || level == Reasons::BITS {
            return Stop::Unrefuted;
        }
        if let Some(at) = self.open.iter().position(|(parts, _)| !parts.iter().any(|part| self.is_met(part))) {
            let (parts, reasons) = self.open.remove(at);
            let stop = self.split(level, parts.len(), reasons, |search, case, why| search.assume(&parts[case], why));
            self.open.insert(at, (parts, reasons));
            return stop;
        }
        self.roundings += 1;
        let Some(var) = self.simplex.fractional().filter(|_| self.roundings <= MAX_ROUNDINGS) else {
            return Stop::Unrefuted;
        };
        let (floor, ceiling) = self.simplex.value(var);
        let sides = [Interval::at_most(floor), Interval::at_least(ceiling)];
        self.split(level, 2, 0, |search, case, why| search.simplex.restrict(var, sides[case], why))
    }

    /// Refutes each of `count` cases, one of which holds for `reasons`.
    fn split(
        &mut self,
        level: u32,
        count: usize,
        mut reasons: Reasons,
        enter: impl Fn(&mut Self, usize, Reasons) -> Result<(), Stop>,
    ) -> Stop {
        let own = 1 << level;
        for case in 0..count {
            let (mark, open) = (self.simplex.mark(), self.open.len());
            let stop = enter(self, case, own).err().unwrap_or_else(|| self.explore(level + 1));
            self.simplex.undo(mark);
            self.open.truncate(open);
            match stop {
                Stop::Conflict(why) if why & own != 0 => reasons |= why & !own,
                _ => return stop,
            }
        }
        Stop::Conflict(reasons)
    }
}
