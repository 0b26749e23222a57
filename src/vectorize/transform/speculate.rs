//! Makes it safe to run the loads that a guard needs, in lanes that the guard may cancel.

use super::assume::hoist::reach_first_iteration;
use super::paces::keep_windows_inside;
use crate::analysis::scev::Lasting;
use crate::ir::{BinOp, Effects, Emit, IntPred, Intrinsic, Sign, Type};
use crate::plan::{Access, Feature, Kind, Limit, Node, Plan, Reach, Region};
use crate::vectorize::{Reason, Refusal, context::Context, policy::scalable};

/// An object must be at least this large to be worth more than a page. A reference is dereferenceable
/// for one element, even where more follow.
const MIN_KNOWN_BYTES: u64 = 256;
/// Below this, a block that could straddle a span is too common, so only an aligned stream is read ahead.
pub const MIN_PAGE: u32 = 256;

pub fn speculate(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    for node in plan.within(Region::BODY) {
        if let Kind::Guard(cause) = plan[node].kind {
            plan.features.extend(cause.feature());
        }
    }
    let guards = plan.find(|kind| matches!(kind, Kind::Guard(cause) if cause.cancels()));
    // An inner loop that never ends cancels the later lanes too.
    let needed = plan.slice(&[&guards[..], &plan.endless].concat());
    for spread in plan.find(|kind| matches!(kind, Kind::Spread(..))) {
        keep_windows_inside(plan, spread).ok_or(Reason::Speculation.at(plan[spread].origin))?;
    }
    let mut leaders: Vec<Node> = Vec::new();
    for node in plan.find(|kind| kind.effects().contains(Effects::TRAPS)) {
        let (is_needed, origin) = (needed.contains(&node), plan[node].origin);
        let Kind::Load(access) = plan[node].kind else {
            if is_needed && (!plan.endless.contains(&node) || plan.slice(&guards).contains(&node)) {
                return Err(Reason::Speculation.at(origin));
            }
            continue;
        };
        let [address, mask] = plan.args(node);
        let access = if (is_needed || !plan.inputs(mask).is_empty()) && stay_in_object(plan, cx, node).is_some() {
            let all = plan.truth(true);
            plan.set_operand(node, 1, all);
            Access { align: 1, reach: Reach::Object }
        } else if !is_needed {
            continue;
        } else if plan[node].region != Region::BODY || !plan.is_true(mask) && plan.is_invariant(address) {
            return Err(Reason::Speculation.at(origin));
        } else if plan.is_invariant(address) {
            Access { reach: Reach::Page, ..access }
        } else if cx.tries_first_fault && scalable::is_wanted(cx) && may_stop_at_fault(cx) {
            // Before a refusal too, after which the caller plans again without such loads.
            let access = Access { reach: Reach::FirstFault, ..access };
            plan.recipes[node].kind = Kind::Load(access);
            let is_sure = !is_unsure(plan, node);
            plan.as_induction(address, Region::BODY).filter(|_| is_sure).ok_or(Reason::Speculation.at(origin))?;
            plan.features.insert(Feature::FirstFault);
            access
        } else {
            Access {
                reach: stay_in_page(plan, cx, node, &mut leaders).ok_or(Reason::Speculation.at(origin))?,
                ..access
            }
        };
        plan.recipes[node].kind = Kind::Load(access);
    }
    Ok(())
}

/// Takes the mask off a load from an induction, for a recurrence that the mask depends on.
pub fn read_in_all_lanes(plan: &mut Plan, cx: &Context, load: Node) -> Option<()> {
    let access = match stay_in_object(plan, cx, load) {
        Some(()) => Access { align: 1, reach: Reach::Object },
        None => Access { reach: stay_in_page(plan, cx, load, &mut Vec::new())?, ..plan[load].kind.access()? },
    };
    let all = plan.truth(true);
    plan.set_operand(load, 1, all);
    plan.recipes[load].kind = Kind::Load(access);
    Some(())
}

/// Without pages, as on bare metal, what follows an object may be a device's register, and nothing faults.
fn may_stop_at_fault(cx: &Context) -> bool {
    let unit = cx.env.target.unit();
    cx.env.may_speculate() && unit.readable_span.is_some() && !unit.lacks_first_fault
}

/// Caps the iterations so that all lanes read inside the load's object.
fn stay_in_object(plan: &mut Plan, cx: &Context, load: Node) -> Option<()> {
    let (address, bytes) = (plan.address(load), plan[load].ty.bytes().into());
    let (start, step) = plan.as_induction(address, Region::BODY).filter(|_| cx.env.may_speculate())?;
    let stride = plan.small(step).filter(|&stride| stride != 0)?;
    let (object, size) = cx.object(plan, start)?;
    (size >= bytes && (size >= MIN_KNOWN_BYTES || cx.env.function().facts[cx.base(plan, start)?].is_object))
        .then_some(())?;
    let [start, object] = [start, object].map(|pointer| plan.resize(pointer, plan[step].ty.bits(), Sign::Unsigned));
    let (offset, last) = (plan.sub(start, object), plan.int_like(step, size - bytes));
    let room = if stride > 0 { plan.sub(last, offset) } else { offset };
    let count = plan.steps_within(room, stride.unsigned_abs());
    let (is_inside, none) = (plan.icmp(IntPred::Ule, offset, last), plan.int_like(count, 0));
    let count = plan.select(is_inside, count, none);
    plan.cap(count, Limit::Check);
    Some(())
}

/// Whether the scalar loop might not make the load in the first lane of a block.
fn is_unsure(plan: &Plan, load: Node) -> bool {
    let is_tested_first =
        |guard: Node| plan.position(guard) < plan.position(load) && plan.slice(&[guard]).contains(&load);
    !plan.is_true(plan.acting(load))
        || plan.find(|kind| matches!(kind, Kind::Guard(_))).into_iter().any(is_tested_first)
}

/// Pauses the fast path where the load would leave the page that it starts in.
fn stay_in_page(plan: &mut Plan, cx: &Context, load: Node, leaders: &mut Vec<Node>) -> Option<Reach> {
    let page = cx.env.target.unit().readable_span.filter(|_| cx.env.may_speculate())?;
    let (address, bytes) = (plan.address(load), i64::from(plan[load].ty.bytes()));
    let (start, step) = plan.as_induction(address, Region::BODY)?;
    let stride = plan.small(step).filter(|stride| (1..=u64::from(page) / 2).contains(&stride.unsigned_abs()))?;
    let neighbour = leaders.iter().find_map(|&leader| {
        let offset = cx.difference(plan, address, plan.address(leader))?;
        (stride > 0 && (0..=64).contains(&offset) && page >= MIN_PAGE).then_some(offset)
    });
    // The leader's start is written in terms of this load's, so that the plan itself shows what the cap is for.
    let offset = neighbour.unwrap_or(0);
    let (first, reach) = (plan.advance_imm(start, -offset), offset + bytes);
    let size = stride.unsigned_abs();
    // If the first lane of each block is not sure to load, the entry sees that the very first one does.
    let is_unsure = is_unsure(plan, load);
    if is_unsure && neighbour.is_none() {
        plan.append(Region::ENTRY, Kind::TestCaps, Type::VOID, &[]);
        reach_first_iteration(plan, cx, load)?;
    }
    let all = plan.truth(true);
    plan.set_operand(load, 1, all);
    let can_align = size.is_power_of_two() && reach as u64 <= size && !is_unsure;
    if page < MIN_PAGE && !(can_align && leaders.is_empty()) {
        return None;
    }

    let first = plan.resize(first, plan[step].ty.bits(), Sign::Unsigned);
    let place = plan.binary_imm(BinOp::And, first, page - 1);
    let room = match stride > 0 {
        true => {
            let (end, used) = (plan.int_like(place, u64::from(page) + size), plan.advance_imm(place, reach));
            plan.intrinsic(Intrinsic::USubSat, &[end, used])
        }
        false => plan.advance_imm(place, -stride),
    };
    let count = plan.binary_imm(BinOp::UDiv, room, size);
    let mut count = plan.resize(count, plan.count_type().bits(), Sign::Unsigned);
    if can_align {
        // Blocks that are aligned to their size, a power of two, never straddle a page.
        plan.max_lanes = plan.max_lanes.min(page / size as u32);
        let lanes = plan.float(Kind::Width, plan[step].ty, &[]);
        let block = plan.binary_imm(BinOp::Mul, lanes, size);
        let (low_bits, edge) = (plan.advance_imm(block, -1), plan.advance_imm(first, -stride.min(0)));
        let stray = plan.binary(BinOp::Or, edge, block);
        let stray = plan.binary(BinOp::And, stray, low_bits);
        let (is_aligned, unbounded) = (plan.icmp_imm(IntPred::Eq, stray, 0), plan.int_like(count, -1));
        count = plan.select(is_aligned, unbounded, count);
    }
    plan.cap(count, Limit::Pause);
    leaders.extend(neighbour.is_none().then_some(load));
    Some(if neighbour.is_some() || is_unsure { Reach::Neighbour } else { Reach::Page })
}
