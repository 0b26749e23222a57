//! Lines up the lanes of a triangular nest.
//!
//! In `for j { for i in j.. { a[i][j] } }` the lanes start on a diagonal. If lane `l` waits for `l`
//! iterations of the inner loop, all lanes are in one row. `memory` has shown them to be independent.

use crate::ir::{Emit, IntPred, Intrinsic, Sign, Type};
use crate::plan::{Kind, Mapping, Node, Plan, Region, Shapes};
use crate::vectorize::{Refusal, context::Context};

/// More than the lanes of any block.
const ALL_STARTED: u32 = 1 << 14;

pub fn skew(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    for owner in plan[Region::BODY].nodes.clone() {
        let Kind::Loop(region) = plan[owner].kind else { continue };
        if plan[region].nodes.iter().all(|&node| plan[node].kind.region().is_none()) && is_diagonal(plan, cx, region) {
            delay_lanes(plan, cx, owner, region);
        }
    }
    Ok(())
}

/// The distance between lanes that an inner induction has after the delay, if that is a constant.
fn stride_when_delayed(plan: &Plan, cx: &Context, induction: Node) -> Option<i64> {
    let [start, step] = plan.args(induction);
    (plan[start].kind == Kind::Induction(Region::BODY)).then(|| cx.difference(plan, plan.step(start), step))?
}

/// Whether more of the loop's accesses would be to adjacent elements.
fn is_diagonal(plan: &Plan, cx: &Context, region: Region) -> bool {
    let (shapes, mut gain) = (Shapes::new(plan), 0);
    for &access in plan[region].nodes.iter().filter(|&&node| plan[node].kind.access().is_some()) {
        let (address, size) = (plan.address(access), plan.accessed_type(access).bytes());
        let is_cheap =
            |stride: Option<i64>| i32::from(stride.is_some_and(|stride| stride.unsigned_abs() <= size.into()));
        let delayed = (plan[address].kind == Kind::Induction(region)).then(|| stride_when_delayed(plan, cx, address));
        gain += is_cheap(delayed.flatten()) - is_cheap(shapes.of(address).stride());
    }
    gain > 0
}

fn delay_lanes(plan: &mut Plan, cx: &Context, owner: Node, region: Region) {
    let ty = plan.count_type();
    let (lane, [zero, one]) = (plan.float(Kind::Lane, ty, &[]), [0, 1].map(|value| plan.int(ty, value)));
    let iteration = plan.induction(Region::BODY, zero, one);
    let first_iteration = plan.sub(iteration, lane);
    let mut delayed = Mapping::default();
    for induction in plan.slice(&[owner]) {
        if plan[induction].kind != Kind::Induction(region) {
            continue;
        }
        let [start, step] = plan.args(induction);
        // Written from the block's first iteration, the start has a shape even where the steps are no constants.
        let (base, per_lane) = match stride_when_delayed(plan, cx, induction) {
            Some(stride) => {
                (plan.stepped(plan.start(start), plan.step(start), first_iteration), plan.int_like(step, stride))
            }
            None => (start, plan.neg(step)),
        };
        let start = plan.stepped(base, per_lane, lane);
        delayed.insert(induction, plan.induction(region, start, step));
    }
    plan.substitute_all(delayed);

    // Narrow lanes are cheaper to compare, so the clock stops once all have started.
    let (counter, most) = cx.env.options.counter();
    if most < ALL_STARTED {
        plan.max_lanes = plan.max_lanes.min(1 << most.ilog2());
    }
    let (time, late) = (plan.induction(region, zero, one), plan.int(ty, ALL_STARTED.min(most)));
    let time = plan.intrinsic(Intrinsic::UMin, &[time, late]);
    let [time, wait] = [time, lane].map(|value| plan.resize(value, counter.bits(), Sign::Unsigned));
    let (has_started, is_waiting) = (plan.icmp(IntPred::Sge, time, wait), plan.icmp(IntPred::Slt, time, wait));
    let known = plan[region].nodes.iter().copied().find(|&node| plan[node].kind == Kind::Active);
    let active = known.unwrap_or_else(|| plan.insert(region, 0, Kind::Active, Type::BOOL, &[plan.acting(owner)]));
    let acting = plan.and_then(active, has_started);
    for node in plan[region].nodes.clone() {
        let last = plan[node].args.len() - 1;
        let (index, value) = match plan[node].kind {
            Kind::Phi => (1, plan.select(has_started, plan.next(node), node)),
            Kind::Repeat => (0, plan.or_else(is_waiting, plan.condition(node))),
            _ if plan.mask(node).is_some() => (last, plan.and_then(acting, plan[node].args[last])),
            _ => continue,
        };
        plan.set_operand(node, index, value);
    }
}
