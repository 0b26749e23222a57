//! Classifies each cycle through a phi by how its steps compose. What is left stays a phi, and runs
//! one lane at a time.

mod arithmetic;
pub mod associative;
mod automata;
mod carryless;
mod cycle;
mod modular;
mod packing;
mod recast;
mod selection;
mod sums;

use super::update::{Update, update};

use crate::plan::{Feature, Fold, Kind, Node, Plan, Region, Status};
use crate::vectorize::{Refusal, context::Context};
use cycle::Cycle;
use itertools::Itertools;

type Rule = fn(&mut Plan, &Context, Node) -> Option<()>;

/// Needs the inductions gone and the guards capped. Leaves phis only for values that are in no cycle, or whose steps do
/// not compose.
pub fn classify(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    for phi in plan.phis() {
        if !plan.slice(&plan[phi].args).contains(&phi) {
            recast::narrow_delayed(plan, cx, phi);
        }
    }
    plan.sweep();
    let recasts: [Rule; _] = [
        recast::as_narrower,
        recast::as_drain,
        recast::as_unsaturated,
        recast::as_distance,
        recast::as_remainder,
        modular::defer_modulo,
        recast::as_float_induction,
        selection::assume_number,
        selection::drop_else,
    ];
    let kinds: [Rule; _] = [
        selection::by_key,
        packing::as_count,
        automata::as_flag,
        associative::as_scan,
        selection::by_position,
        as_arithmetic,
        carryless::as_carryless,
        automata::as_automaton,
    ];
    apply(plan, cx, &[&recasts[..], &kinds].concat())
}

/// For phis that are made once the accesses must stay as they are.
pub fn classify_scans(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    apply(plan, cx, &[associative::as_scan, as_arithmetic])
}

fn as_arithmetic(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    arithmetic::compose(plan, cx, &Cycle::of_phi(plan, phi)?)
}

/// Needs a load that gets what `next` was as many iterations ago as there are `starts`, or else one of those. Leaves a
/// composition in its place, of that many interleaved recurrences.
pub fn compose_at_distance(plan: &mut Plan, cx: &Context, load: Node, next: Node, starts: Vec<Node>) -> Option<()> {
    let cycle = Cycle::new(plan, load, next, starts)?;
    arithmetic::compose(plan, cx, &cycle)?;
    plan.min_lanes = plan.min_lanes.max(cycle.starts.len() as u32);
    Some(())
}

fn apply(plan: &mut Plan, cx: &Context, rules: &[Rule]) -> Result<(), Refusal> {
    // A cycle comes after those that feed it.
    for rule in rules {
        for phi in plan.phis().into_iter().sorted_by_cached_key(|&phi| plan.slice(&[phi]).len()) {
            let is_cycle = plan[phi].status == Status::Placed && plan.slice(&plan[phi].args).contains(&phi);
            if is_cycle {
                if rule(plan, cx, phi).is_some() {
                    recast::drop_settled_checks(plan, cx);
                }
                plan.sweep();
            }
        }
    }
    cycle::describe(plan);
    for rule in [sums::bound_checked_sum, sums::sum_of_sums] {
        for scan in plan.find(|kind| matches!(kind, Kind::Scan(_))) {
            if plan[scan].status == Status::Placed && rule(plan, cx, scan).is_some() {
                plan.sweep();
            }
        }
    }
    for scan in plan.find(|kind| matches!(kind, Kind::Scan(_))) {
        match plan[scan].kind.clone() {
            Kind::Scan(op) if plan.is_only_final(scan) => plan.recipes[scan].kind = Kind::Reduce(Fold::Combine(op)),
            _ => _ = plan.features.insert(Feature::Scan),
        }
    }
    Ok(())
}

/// Whether the loop uses the recurrence only on the way to `user`.
fn serves_only(plan: &Plan, node: Node, user: Node) -> bool {
    let between = plan.expression(&plan[user].args);
    let dependents = plan.dependents(node);
    let is_kept = |other: &Node| {
        *other == user || between.contains(other) && plan[*other].kind.floats() || plan[*other].region == Region::RESUME
    };
    between.iter().filter(|other| dependents.contains(other)).all(|&other| plan[other].users.iter().all(is_kept))
        && plan[node].users.iter().all(is_kept)
        && plan
            .inputs(plan[user].args[plan[user].args.len() - 1])
            .iter()
            .all(|input| *input == node || !dependents.contains(input))
}
