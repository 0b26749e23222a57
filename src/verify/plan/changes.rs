//! Nothing that the scalar loop does is lost or done twice, and every assumption is discharged.
//!
//! As the plan is built:
//! - Each store of the planned blocks appears exactly once, unless nothing can observe it.
//! - Each other instruction with a side effect, and each edge that leaves those blocks, has a guard.
//!
//! In each transform after that:
//! - A store goes only if its mask is false, or another overwrites it or is made or changed to do its work.
//!   It comes only in place of one that goes.
//! - No requirement or cap goes.
//! - A guard goes only if another takes its place, or the entry keeps it from failing: on samples, it
//!   passes in the iterations that the caps allow. The latch's may fail in the last, which then finishes.
//!   A check of anything but an induction is not tried, since samples know nothing of ranges.

use super::samples::{SAMPLES, Sample};
use super::{Checked, Fault, Subject, recipes};
use crate::ir::{Effects, Int, Op, Value};
use crate::plan::{Cause, Kind, Node, Plan, Region, Status};
use crate::verify::ensure;
use itertools::Itertools;

pub fn check_built(plan: &Plan, subject: &Subject) -> Checked {
    let (function, planned) = (subject.function(), &subject.scalar.planned);
    let count = |inst: Value, test: fn(&Kind) -> bool| {
        recipes(plan).filter(|&node| plan[node].origin == Some(inst) && test(&plan[node].kind)).count()
    };
    for (block, inst) in planned.iter().flat_map(|&block| function[block].insts.iter().map(move |&inst| (block, inst)))
    {
        let data = &function[inst];
        let fault = |expected: &str| Fault(format!("the scalar loop's `{inst} = {}` should have {expected}", data.op));
        let leaves = inst == function.terminator(block) && function[block].succs.iter().any(|to| !planned.contains(to));
        match data.op {
            Op::Store { .. } | Op::Copy if subject.slots.is_unobserved(data.args[0]) => {}
            Op::Store { .. } => {
                ensure!(count(inst, Kind::writes) == 1, fault("exactly one store"));
            }
            Op::Copy => {
                let bytes = function.constant(data.args[2]).and_then(Int::to_u64);
                ensure!(Some(count(inst, Kind::writes) as u64) == bytes, fault("a store for each byte"));
            }
            _ if leaves || data.op.effects().intersects(Effects::WRITES | Effects::LEAVES) => {
                ensure!(count(inst, is_guard) > 0, fault("a guard"));
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn check(old: &Plan, new: &Plan) -> Checked {
    let is_gone = |node: Node| new[node].status == Status::Erased;
    let gone = |test: fn(&Kind) -> bool| recipes(old).filter(move |&node| test(&old[node].kind) && is_gone(node));
    let made = |test: fn(&Kind) -> bool| {
        recipes(new).filter(move |&node| test(&new[node].kind) && !old.recipes.is_valid(node))
    };
    let is_rerolled = new.rolled != old.rolled;

    for store in made(Kind::writes) {
        let replaces = gone(Kind::writes).any(|other| old[other].origin == new[store].origin);
        ensure!(replaces, Fault::at(new, store, "to replace a store, and not to repeat one"));
    }
    let is_changed = |node: Node| old.recipes.get(node).is_none_or(|recipe| recipe.args != new[node].args);
    if let Some(store) = gone(Kind::writes).find(|&store| !old.never_runs(store)).filter(|_| !is_rerolled) {
        let overwrites = |node: Node| {
            let is_covered = old.mask(node).zip(old.mask(store)).is_some_and(|(a, b)| old.is_true(a) || a == b);
            let is_later = old[node].region == old[store].region && old.position(node) > old.position(store);
            is_covered && is_later && old.address(node) == old.address(store)
        };
        let has_heir = recipes(new).any(|node| new[node].kind.writes() && (is_changed(node) || overwrites(node)));
        ensure!(has_heir, Fault::at(old, store, "another store to do its work, since it is gone"));
    }
    if let Some(test) = gone(|kind| matches!(kind, Kind::Require(_) | Kind::Cap(_))).next() {
        return Err(Fault::at(old, test, "to stay, since an assumption rests on it"));
    }
    if is_rerolled {
        let counts = |plan: &Plan| [Kind::writes, is_guard].map(|test| plan.find(test).len() as u32 * plan.rolled);
        ensure!(counts(old) == counts(new), Fault(format!("each store and guard should stand for {}", new.rolled)));
    } else if made(is_guard).next().is_none() {
        gone(is_guard)
            .filter(|&guard| !may_rest_on_range(old, guard))
            .cartesian_product(0..SAMPLES)
            .try_for_each(|(guard, seed)| try_guard(old, new, guard, seed))?;
    }
    Ok(())
}

fn is_guard(kind: &Kind) -> bool {
    matches!(kind, Kind::Guard(_))
}

fn may_rest_on_range(plan: &Plan, guard: Node) -> bool {
    let [fails] = plan.args(guard);
    let tested = plan.conjuncts(fails, true).pop().map_or(&[][..], |(test, _)| &plan[test].args);
    let is_counted = tested.iter().any(|&arg| matches!(plan[arg].kind, Kind::Induction(_)));
    matches!(plan[guard].kind, Kind::Guard(Cause::Panic | Cause::Rare)) && !is_counted
}

fn try_guard(old: &Plan, new: &Plan, guard: Node, seed: u64) -> Checked {
    let count = |value: i64| Int::new(new.count_type().bits(), value);
    let (zero, mut allowed) = (count(0), count(-1));
    let mut entry = Sample::new(new, seed, &zero);
    for &node in &new[Region::ENTRY].nodes {
        match new[node].kind {
            Kind::Require(_) if entry.value(new.condition(node)).is_zero() => return Ok(()),
            Kind::Cap(_) => allowed = std::cmp::min_by(allowed, entry.value(new.allowed(node)), Int::cmp),
            _ => {}
        }
    }
    let last = allowed.sub(&count(1));
    let early = [0, 1, 2, 3, 4 << seed].map(count);
    for iteration in early.iter().chain([&last.sub(&count(1)), &last]).filter(|&iteration| *iteration < allowed) {
        let finishes = || {
            new.finish().is_some_and(|finish| Sample::new(new, seed, &allowed).value(new.condition(finish)).is_one())
        };
        let may_fail = old[guard].kind == Kind::Guard(Cause::Latch) && *iteration == last && finishes();
        ensure!(
            may_fail || Sample::new(old, seed, iteration).value(old.condition(guard)).is_zero(),
            Fault::at(old, guard, &format!("to stay, since it can fail in iteration {iteration} of {allowed}"))
        );
    }
    Ok(())
}
