//! Frees a phi that keeps a chosen value, such as the best index so far, from its other uses in the loop.
//!
//! Such a phi holds its start or one of the values offered to it. So a check on it can be made on those,
//! and anything computed from it can be chosen along with it.

use super::hoist::reach_first_iteration;
use crate::ir::{Emit, IntPred, Op, Type};
use crate::plan::{Cause, Kind, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use crate::vectorize::transform::update::{Update, update};

/// Returns whether it removed a use.
pub fn free_chosen_phi(plan: &mut Plan, cx: &Context) -> bool {
    plan.phis().into_iter().any(|phi| {
        let update = update(plan, phi);
        let is_chosen = !plan.is_true(update.hit) && !plan.slice(&[update.value]).contains(&phi);
        is_chosen
            && check_offers(plan, update)
                .or_else(|| carry_key(plan, update))
                .or_else(|| carry_load(plan, cx, update))
                .is_some()
    })
}

/// Whether `node` is computed from the phi and invariants alone.
fn is_function_of(plan: &Plan, node: Node, phi: Node) -> bool {
    plan.inputs(node) == [phi]
        && plan.expression(&[node]).into_iter().all(|other| !matches!(plan[other].kind, Kind::Induction(_)))
}

fn check_offers(plan: &mut Plan, Update { phi, value, .. }: Update) -> Option<()> {
    let is_check =
        |&node: &Node| plan[node].kind == Kind::Guard(Cause::Panic) && is_function_of(plan, plan.condition(node), phi);
    let guard = plan[Region::BODY].nodes.iter().copied().find(is_check).filter(|_| plan.inputs(value).is_empty())?;
    let [start_fails, offer_fails] = [plan.start(phi), value].map(|value| plan.with(plan.condition(guard), phi, value));
    let start_passes = plan.not(start_fails);
    plan.require(start_passes, Retry::Never);
    plan.set_operand(guard, 0, offer_fails);
    Some(())
}

/// The pairs of values that the choice compares, in both orders.
fn compared(plan: &Plan, hit: Node) -> Vec<(Node, Node)> {
    let pairs = plan.conjuncts(hit, true).into_iter().filter_map(|(test, _)| match plan.op(test)? {
        (Op::ICmp(_) | Op::FCmp(_), &[a, b]) => Some([(a, b), (b, a)]),
        _ => None,
    });
    pairs.flatten().collect()
}

/// Replaces `old` by a new phi that takes `offer` when the chosen one changes.
fn carry(plan: &mut Plan, update: Update, old: Node, start: Node, offer: Node) {
    let phi = plan.insert_before(update.phi, Kind::Phi, plan[old].ty, &[start, start]);
    let next = plan.select(update.hit, offer, phi);
    plan.set_operand(phi, 1, next);
    plan.replace(old, phi);
}

/// `key(best) < key(x)`, where `x` is what is offered.
fn carry_key(plan: &mut Plan, update: Update) -> Option<()> {
    let Update { phi, hit, value } = update;
    let pairs = compared(plan, hit);
    let is_key = |&(best, offer): &(Node, Node)| {
        best != phi && is_function_of(plan, best, phi) && plan.with(best, phi, value) == offer
    };
    let (best, offer) = pairs.into_iter().find(is_key)?;
    let start = plan.with(best, phi, plan.start(phi));
    carry(plan, update, best, start, offer);
    Some(())
}

/// `a[best] < a[i]`, where `i` is what is offered and nothing writes to `a`.
fn carry_load(plan: &mut Plan, cx: &Context, update: Update) -> Option<()> {
    let Update { phi, hit, value } = update;
    let is_plain = |load: Node| {
        plan[load].region == Region::BODY && matches!(plan[load].kind, Kind::Load(_)) && plan.is_true(plan.acting(load))
    };
    let (best, offer) = compared(plan, hit).into_iter().find_map(|(a, b)| {
        let (&[best], &[offer]) = (&plan.inputs(a)[..], &plan.inputs(b)[..]) else { return None };
        let is_pair = is_plain(best) && is_plain(offer) && plan[best].ty == plan[offer].ty && plan.is_plain_load(offer);
        (is_pair && is_function_of(plan, plan.address(best), phi) && plan.inputs(value).is_empty())
            .then_some((best, offer))
    })?;
    plan.placed()
        .into_iter()
        .all(|store| !plan[store].kind.writes() || !cx.may_alias(plan, store, offer))
        .then_some(())?;
    let [first, offered] = [plan.start(phi), value].map(|value| plan.with(plan.address(best), phi, value));
    (cx.base(plan, offered)? == cx.base(plan, plan.address(offer))?).then_some(())?;
    reach_first_iteration(plan, cx, best)?;

    let start = plan.append_like(best, Region::ENTRY, Kind::Invariant(plan[best].kind.access()?), &[first]);
    let is_elsewhere = plan.icmp(IntPred::Ne, offered, plan.address(offer));
    plan.insert(Region::BODY, 0, Kind::Guard(Cause::Panic), Type::VOID, &[is_elsewhere]);
    carry(plan, update, best, start, offer);
    plan.erase(best);
    Some(())
}
