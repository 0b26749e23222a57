//! Classifies each cycle through a phi by how its steps compose. What is left stays a phi, and runs
//! one lane at a time.

mod algebra;
mod modular;
mod packing;
mod recast;
mod selection;
mod sums;

pub use selection::{Update, update};

use crate::plan::{Feature, Fold, Kind, Node, Plan, Region, Status};
use crate::vectorize::{Refusal, context::Context};

type Rule = fn(&mut Plan, &mut Context, Node) -> Option<()>;

pub fn classify(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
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
        modular::defer_modulo,
        recast::as_float_induction,
        selection::drop_else,
    ];
    let kinds: [Rule; _] =
        [selection::by_key, packing::as_count, algebra::as_scan, algebra::as_horner, selection::by_position];
    apply(plan, cx, &[&recasts[..], &kinds].concat())
}

/// For phis that are made once the accesses must stay as they are.
pub fn classify_scans(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    apply(plan, cx, &[algebra::as_scan])
}

fn apply(plan: &mut Plan, cx: &mut Context, rules: &[Rule]) -> Result<(), Refusal> {
    for rule in rules {
        for phi in plan.phis() {
            let is_cycle = plan[phi].status == Status::Placed && plan.slice(&plan[phi].args).contains(&phi);
            if is_cycle && rule(plan, cx, phi).is_some() {
                plan.sweep();
            }
        }
    }
    for rule in [sums::bound_checked_sum, sums::sum_of_sums] {
        for scan in plan.find(|kind| matches!(kind, Kind::Scan(_))) {
            if plan[scan].status == Status::Placed && rule(plan, scan).is_some() {
                plan.sweep();
            }
        }
    }
    for scan in plan.find(|kind| matches!(kind, Kind::Scan(_))) {
        match plan[scan].kind.clone() {
            Kind::Scan(op) if is_only_final(plan, scan) => plan.recipes[scan].kind = Kind::Reduce(Fold::Combine(op)),
            _ => _ = plan.features.insert(Feature::Scan),
        }
    }
    Ok(())
}

/// Whether nothing in the loop uses the recurrence.
fn is_only_final(plan: &Plan, node: Node) -> bool {
    plan[node].users.iter().all(|&user| plan[user].region == Region::RESUME)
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
