//! Inner loops: how long they run, and what can be tested before them.

use super::caps::count_while;
use crate::ir::{Attributes, BinOp, Emit, IntPred, Intrinsic, Sign, Type};
use crate::plan::{Cause, Kind, Mapping, Node, Plan, Region, Shapes};
use crate::vectorize::{Reason, Refusal, context::Context};

/// In a loop that all lanes leave together, the active lanes are those that entered.
pub fn drop_uniform_masks(plan: &mut Plan) -> bool {
    let mut masks = plan.find(|kind| *kind == Kind::Active);
    if !masks.is_empty() {
        let shapes = Shapes::new(plan);
        masks.retain(|&active| shapes.is_uniform_loop(plan, plan[active].region));
    }
    masks.iter().for_each(|&active| plan.replace_and_erase(active, plan.acting(active)));
    !masks.is_empty()
}

/// Loads before an inner loop what it would load in each iteration.
pub fn hoist_inner_load(plan: &mut Plan, cx: &Context) -> bool {
    let loads = plan.find(|kind| matches!(kind, Kind::Load(_)));
    loads.into_iter().any(|load| hoist(plan, cx, load).is_some())
}

fn hoist(plan: &mut Plan, cx: &Context, load: Node) -> Option<()> {
    let ([address, mask], region) = (plan.args(load), plan[load].region);
    let (owner, inside) = (plan[region].owner?, plan.within(region));
    let is_in_the_way = |&node: &Node| {
        matches!(plan[node].kind, Kind::Guard(_)) || plan[node].kind.writes() && cx.may_alias(plan, node, load)
    };
    (plan.is_outside(address, region) && !inside.iter().any(is_in_the_way)).then_some(())?;
    let inputs = plan.inputs(mask).into_iter().filter(|input| inside.contains(input));
    let start =
        |input: Node| matches!(plan[input].kind, Kind::Phi | Kind::Active).then(|| (input, plan[input].args[0]));
    let mut first: Mapping = inputs.map(start).collect::<Option<_>>()?;
    // A lane that loads in any iteration has then loaded in the first.
    let active = inside.iter().copied().find(|&node| plan[node].kind == Kind::Active).unwrap_or(plan.acting(owner));
    let goes_on = plan.and_then(active, plan.goes_on(region));
    plan.implies_any(goes_on, &[mask]).then_some(())?;
    let zero = plan.int(Type::I32, 0);
    let mask = plan.at_iteration(mask, region, zero, &mut first);
    let hoisted =
        plan.insert_like(load, plan[owner].region, plan.position(owner), plan[load].kind.clone(), &[address, mask]);
    plan.replace_and_erase(load, hoisted);
    Some(())
}

/// A number that no iteration of an inner loop goes past, counting from 0, and the condition for that.
pub fn last_iteration(plan: &mut Plan, region: Region) -> Option<(Node, Node)> {
    let again = plan.goes_on(region);
    plan.conjuncts(again, true).into_iter().find_map(|(condition, value)| {
        let last = count_while(plan, condition, value, region).filter(|_| !plan.is_outside(condition, region))?;
        // The count may be too low, so see that the loop does stop there.
        let there = plan.at_iteration(condition, region, last, &mut Mapping::default());
        Some((last, if value { plan.not(there) } else { there }))
    })
}

/// Tests each guard of an inner loop before it, for the first and the last iteration.
pub fn hoist_inner_guards(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    for owner in plan.find(|kind| matches!(kind, Kind::Loop(_))).into_iter().rev() {
        let Kind::Loop(region) = plan[owner].kind else { continue };
        let function = cx.env.function();
        let latch = plan[owner].origin.and_then(|branch| function[branch].block);
        let must_end = function.attributes.contains(Attributes::MUST_PROGRESS)
            || latch.is_some_and(|latch| function[latch].hints.must_progress);
        let guards: Vec<_> =
            plan[region].nodes.iter().copied().filter(|&node| matches!(plan[node].kind, Kind::Guard(_))).collect();
        if must_end && guards.is_empty() {
            continue;
        }
        let Some((last, stops)) = last_iteration(plan, region) else {
            let earlier = plan.within(Region::BODY).into_iter().take_while(|&node| node != plan.terminator(region));
            let is_harmless = guards.is_empty()
                && plan[owner].region == Region::BODY
                && earlier.into_iter().all(|node| !plan[node].kind.writes());
            is_harmless.then(|| plan.endless.push(owner)).ok_or(Reason::InnerExit.at(plan[owner].origin))?;
            continue;
        };
        let mut failures = vec![plan.not(stops)];
        for guard in guards {
            failures.extend(
                failures_before(plan, plan.condition(guard), region, last)
                    .ok_or(Reason::InnerExit.at(plan[guard].origin))?,
            );
            plan.erase(guard);
        }
        for fails in failures {
            plan.insert_before(owner, Kind::Guard(Cause::Panic), Type::VOID, &[fails]);
        }
    }
    Ok(())
}

/// Conditions outside the region, one of which holds if `fails` does in any iteration up to `last`.
fn failures_before(plan: &mut Plan, fails: Node, region: Region, last: Node) -> Option<Vec<Node>> {
    let &(condition, value) = plan.conjuncts(fails, true).last()?;
    if plan.is_outside(condition, region) {
        return Some(vec![if value { condition } else { plan.not(condition) }]);
    }
    let (mut pred, mut index, mut bound) = plan.comparison(condition, value)?;
    if plan.is_outside(index, region) {
        (pred, index, bound) = (pred.swapped(), bound, index);
    }
    let (start, step) = plan.as_induction(index, region)?;
    (plan.is_outside(bound, region) && plan[index].ty == plan[last].ty && plan.is_invariant(step)).then_some(())?;
    let distance = plan.mul(last, step);
    let end = plan.add(start, distance);
    let (low, high, size) = match plan.small(step) {
        Some(stride) if stride < 0 => (end, start, plan.neg(step)),
        _ => (start, end, step),
    };
    let (span, larger) = (plan.mul(last, size), plan.intrinsic(Intrinsic::UMax, &[last, size]));
    let excess = plan.binary_imm(BinOp::LShr, larger, plan[last].ty.bits() / 2);
    let mut failures = vec![plan.icmp_imm(IntPred::Ne, excess, 0)];
    match pred {
        IntPred::Eq => {
            let ahead = plan.sub(bound, low);
            failures.push(plan.icmp(IntPred::Ule, ahead, span));
        }
        // Between two ends that pass, all pass unless the index wraps on the way.
        _ if pred.sign()? == Sign::Unsigned => {
            failures.extend(
                [(IntPred::Ult, high, span), (pred, low, bound), (pred, high, bound)]
                    .map(|(pred, a, b)| plan.icmp(pred, a, b)),
            );
        }
        _ => return None,
    }
    Some(failures)
}
