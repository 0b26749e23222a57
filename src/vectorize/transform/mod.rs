//! The transforms, in order, each with its contract.
//!
//! All of them keep what the plan computes in the iterations that it runs, and may make it run fewer by adding a guard,
//! a cap or a requirement. Each may leave dead recipes, which are swept before the next. `tests/plans` has their cases.

pub mod assume;
mod bitmaps;
mod bits;
mod byte_sets;
mod expand;
mod formula;
mod forward;
mod groups;
mod narrow;
mod paces;
mod quotients;
mod recurrences;
mod reroll;
mod schedule;
mod separate;
mod skew;
mod speculate;
#[cfg(test)]
mod tests;
mod update;

use super::context::Context;
use super::{Reason, Refusal, Verdict, build, policy::scalable};
use crate::plan::{Kind, Plan};
use crate::verify::plan::Watcher;

pub use schedule::why_serial;

type Transform = fn(&mut Plan, &Context) -> Result<(), Refusal>;

const TRANSFORMS: &[(&str, Transform)] = &[
    // Leaves no phi with a fixed step. Addresses, exit tests and values in memory are inductions, invariants or phis
    // wherever an assumption can make them so.
    ("straighten", assume::straighten),
    // Needs the assumptions made. Changes nothing, but refuses a version of a nest that still has an inner loop.
    ("require-version", assume::likely::require_version),
    // Needs the assumptions made. Leaves no store whose mask is false.
    ("drop-excluded-stores", assume::drop_excluded_stores),
    // Needs the inner inductions. Leaves guards only in the body itself, and lists the loops that may not end.
    ("hoist-inner-guards", assume::hoist_inner_guards),
    // Needs the inductions. Leaves no `Last`, and a `Finish` only if all its values are known.
    ("resolve-finish", assume::resolve_finish),
    // Needs to know whether there is a `Finish`. Leaves no guard of the latch, on an invariant, or on an induction
    // that can be counted.
    ("cap-guards", assume::cap_guards),
    // Needs the guards capped. Changes nothing.
    ("require-work", require_work),
    // Needs the guards capped. Leaves a `Spread`, `LoadBit` or `StoreBit` for the accesses at a quotient.
    ("find-paces", paces::find_paces),
    // Needs the guards capped. Leaves a phi only where it is in no cycle, or its steps do not compose.
    ("classify-recurrences", recurrences::classify),
    // Needs the accesses plain and not yet in streams. Leaves one copy of an unrolled body, and sets `rolled`.
    ("reroll", reroll::reroll),
    // Needs the tables still to be loads. Leaves two `Pick`s for each costly test of one byte.
    ("test-by-shuffles", byte_sets::test_by_shuffles),
    // Needs the recurrences classified, since it hides their operations. Leaves lookups for small tables, and
    // divisions, saturating casts and tests for overflow in operations that vector units have, where it knows how.
    ("expand", expand::expand),
    // Needs the final addresses. Fills `Plan::memory`, and leaves the tests for overlap in the entry. A later
    // transform that makes an access in the loop must add it to its stream.
    ("separate-streams", separate::separate_streams),
    // Needs the streams. Leaves no load of a value that is at hand, and no store that the iteration overwrites.
    ("forward", forward::forward),
    // Needs the phis that forwarding made. Classifies them in the ways that change no access.
    ("classify-forwarded", recurrences::classify_scans),
    // Needs the final guards. Leaves each load that one of them needs with a reach that makes it safe in all lanes.
    ("speculate", speculate::speculate),
    // Needs the lanes shown to be independent. Leaves the lanes of a triangular nest in one row.
    ("skew", skew::skew),
    // Needs the reductions. Leaves truncations, comparisons and sums in the narrowest type that gives the same bits.
    ("narrow", narrow::narrow),
    // Needs the streams, and the reach of each load. Leaves one access for the fields of a record.
    ("form-groups", groups::form_groups),
    // Needs all the above. Leaves every recipe placed after its operands, the guards before the stores, phis only in
    // serial regions and inner loops, and `max_lanes` within every dependence. Nothing is simplified after it.
    ("schedule", schedule::schedule),
];

/// A scheduled plan for the loop.
pub fn plan_loop(cx: &Context) -> Result<Plan, Verdict> {
    let mut plan = build::build(cx)?;
    match transform(&mut plan, cx) {
        Err(failed @ Verdict::Failed(_)) => Err(failed),
        result if !plan.has_first_fault_loads() => result.map(|()| plan),
        Ok(()) if scalable::has_form(&plan, cx) => Ok(plan),
        _ => plan_loop(&Context { tries_first_fault: false, ..cx.clone() }),
    }
}

fn transform(plan: &mut Plan, cx: &Context) -> Result<(), Verdict> {
    let (mut watcher, mut printed) = (Watcher::default(), String::new());
    let mut settle = |plan: &mut Plan, name| {
        plan.sweep();
        if cx.env.options.print_plans && std::mem::replace(&mut printed, plan.to_string()) != printed {
            let (id, function) = (cx.env.analyses.loop_id(cx.scalar.id), cx.env.analyses.demangled_name());
            eprintln!("loop {id:#018x} in {function}, after {name}:\n{printed}");
        }
        watcher.check(plan, name, &cx.subject()).map_err(Verdict::Failed)
    };
    settle(plan, "build")?;
    TRANSFORMS.iter().try_for_each(|&(name, transform)| {
        transform(plan, cx)?;
        (plan.min_lanes <= plan.max_lanes).then_some(()).ok_or(Reason::Dependence)?;
        settle(plan, name)
    })
}

/// A loop of inductions alone is for `lathe-simplify`.
fn require_work(plan: &mut Plan, _: &Context) -> Result<(), Refusal> {
    if plan.find(|kind| !matches!(kind, Kind::Guard(_))).is_empty() { Err(Reason::Empty.into()) } else { Ok(()) }
}
