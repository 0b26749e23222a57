//! The transforms, in order.

pub mod assume;
mod bitmaps;
mod bits;
mod byte_sets;
mod expand;
mod formula;
mod forward;
pub mod groups;
mod narrow;
pub mod paces;
mod recurrences;
mod reroll;
mod schedule;
mod separate;
mod skew;
mod speculate;

use super::context::{Context, FirstFault};
use super::{Reason, Refusal, Verdict, build, policy::worth, scalable};
use crate::plan::{Kind, Plan};
use crate::verify::plan::Watcher;

type Transform = fn(&mut Plan, &mut Context) -> Result<(), Refusal>;

const TRANSFORMS: &[(&str, Transform)] = &[
    ("refuse-long-shots", worth::refuse_long_shots),
    ("straighten", assume::straighten),
    ("require-version", assume::likely::require_version),
    ("drop-excluded-stores", assume::drop_excluded_stores),
    ("refuse-filling", worth::refuse_filling),
    ("hoist-inner-guards", assume::hoist_inner_guards),
    ("resolve-finish", assume::resolve_finish),
    ("cap-guards", assume::cap_guards),
    ("require-work", require_work),
    ("find-paces", paces::find_paces),
    ("classify-recurrences", recurrences::classify),
    ("reroll", reroll::reroll),
    ("test-by-shuffles", byte_sets::test_by_shuffles),
    ("expand", expand::expand),
    ("separate-streams", separate::separate_streams),
    ("forward", forward::forward),
    ("classify-forwarded", recurrences::classify_scans),
    ("speculate", speculate::speculate),
    ("skew", skew::skew),
    ("narrow", narrow::narrow),
    ("form-groups", groups::form_groups),
    ("schedule", schedule::schedule),
];

/// A scheduled plan for the loop.
pub fn plan_loop(cx: &mut Context) -> Result<Plan, Verdict> {
    let plan = transformed(cx);
    match &plan {
        _ if cx.first_fault != FirstFault::Tried => return plan,
        Ok(tried) if scalable::has_form(tried, cx) => return plan,
        Err(Verdict::Failed(_)) => return plan,
        _ => {}
    }
    (cx.first_fault, cx.memory, cx.handicap) = (FirstFault::Forbidden, <_>::default(), None);
    cx.endless.clear();
    cx.version.iter_mut().for_each(|version| version.unknown = None);
    transformed(cx)
}

fn transformed(cx: &mut Context) -> Result<Plan, Verdict> {
    let (mut plan, mut watcher) = (build::build(cx)?, Watcher::default());
    let mut settle = |plan: &mut Plan, cx: &Context, name| {
        plan.sweep();
        watcher.check(plan, name, &cx.subject()).map_err(Verdict::Failed)
    };
    settle(&mut plan, cx, "build")?;
    for &(name, transform) in TRANSFORMS {
        transform(&mut plan, cx)?;
        settle(&mut plan, cx, name)?;
    }
    Ok(plan)
}

/// A loop of inductions alone is for `lathe-simplify`.
fn require_work(plan: &mut Plan, _: &mut Context) -> Result<(), Refusal> {
    if plan.find(|kind| !matches!(kind, Kind::Guard(_))).is_empty() { Err(Reason::Empty.into()) } else { Ok(()) }
}
