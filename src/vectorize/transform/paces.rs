//! Addresses that move by a fraction of an element, such as `i / 8` or `i * width / 8`. They are no inductions, but the
//! lanes of a block still read from one short span.

use super::assume::{caps::count_while, linear::linear_in};
use super::bitmaps;
use super::bits::{Bit, evaluate};
use super::quotients::division;
use crate::host::Features;
use crate::ir::{BinOp, CastOp, Emit, Int, IntPred, Intrinsic, Op, Sign, Type};
use crate::plan::{Cause, Feature, Kind, Limit, Mapping, Node, Pace, Plan, Region, Retry};
use crate::vectorize::{Refusal, context::Context};
use dashu_int::IBig;
use itertools::Itertools;

/// The most quotients that one iteration passes. A step that is known only at run time has to keep to it.
const MAX_SPEED: u32 = 8;

/// The windows end this much before the last byte that is certainly read.
const MAX_GAP: u32 = 8;

/// An induction divided by a constant, as an invariant plus `passed`.
pub struct Quotient {
    /// The induction that was divided.
    pub dividend: Node,
    pub divisor: u32,
    /// The dividend less the multiple of the divisor that it starts from, in the type of counts.
    pub position: Node,
    /// `position / divisor`
    pub passed: Node,
}

/// Needs the guards capped. Leaves a `Spread`, `LoadBit` or `StoreBit` for the accesses at a quotient, with the checks
/// of that quotient capped too. Where a store at it would remain, all its accesses stay as they are.
pub fn find_paces(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let mut tried = Vec::new();
    loop {
        let users =
            plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_) | Kind::Guard(Cause::Panic | Cause::Exit)));
        let operands = users.into_iter().map(|user| plan[user].args[0]).collect_vec();
        let is_new = |node: &Node| !tried.contains(node) && division(plan, *node).is_some();
        let Some(node) = plan.expression(&operands).into_iter().find(is_new) else { return Ok(()) };
        let mut trial = plan.clone();
        match convert(&mut trial, cx, node) {
            Some(passed) => {
                *plan = trial;
                tried.extend([node, passed]);
            }
            None => tried.push(node),
        }
    }
}

fn accesses(plan: &Plan) -> Vec<Node> {
    plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)))
}

/// Gives the quotient that has taken the place of `node`.
fn convert(plan: &mut Plan, cx: &Context, node: Node) -> Option<Node> {
    let quotient = restate(plan, cx, node)?;
    let guards = plan.find(|kind| matches!(kind, Kind::Guard(Cause::Panic | Cause::Exit)));
    let capped = guards.into_iter().filter_map(|guard| cap_guard(plan, guard, &quotient)).count();
    let at_quotient = |plan: &Plan| {
        let is_at = |&access: &Node| plan.expression(&[plan.address(access)]).contains(&quotient.passed);
        accesses(plan).into_iter().filter(is_at).collect_vec()
    };
    (capped > 0 || !at_quotient(plan).is_empty()).then_some(())?;
    while let Some(store) = at_quotient(plan).into_iter().find(|&access| plan[access].kind.writes()) {
        let (base, pace) = place(plan, cx, store, &quotient)?;
        bitmaps::store_bit(plan, cx, store, base, pace, &quotient)?;
    }
    let (certain, conditional): (Vec<_>, Vec<_>) =
        at_quotient(plan).into_iter().partition(|&load| plan.is_true(plan.acting(load)));
    for load in certain.into_iter().chain(conditional) {
        let (base, pace) = place(plan, cx, load, &quotient)?;
        (plan.is_true(plan.acting(load)) || follows_window(plan, cx, base, pace, &quotient)).then_some(())?;
        bitmaps::load_bit(plan, cx, load, base, pace, &quotient)
            .or_else(|| spread(plan, cx, load, base, pace, &quotient))?;
    }
    plan.sweep();
    Some(quotient.passed)
}

/// Assumes that the dividend rises, and neither wraps nor is negative.
fn restate(plan: &mut Plan, cx: &Context, node: Node) -> Option<Quotient> {
    let (dividend, divisor, sign) = division(plan, node)?;
    let ([start, step], bits, wide) = (plan.args(dividend), plan[node].ty.bits(), plan.count_type().bits());
    let fastest = i64::from(MAX_SPEED * divisor);
    let largest_step = plan.small(step).unwrap_or(fastest);
    (1..=fastest).contains(&largest_step).then_some(())?;
    let less = plan.advance_imm(step, -1);
    let rises = plan.icmp_imm(IntPred::Ult, less, largest_step);
    // LLVM leaves a mask where it has widened a narrow index.
    let masked = plan[node].users.iter().filter_map(|&user| Some((user, low_mask(plan, user)?))).collect_vec();
    let below_masks = masked.iter().map(|&(_, mask)| (IBig::from(mask) + 1) * divisor - 1);
    let end = plan.int_like(start, below_masks.fold(Int::max_value(bits, Sign::Signed).value(Sign::Signed), IBig::min));
    let is_natural = plan.icmp(IntPred::Ule, start, end);
    [rises, is_natural].into_iter().for_each(|condition| plan.require(condition, Retry::Never));
    let room = plan.sub(end, start);
    let count = plan.binary_imm(BinOp::UDiv, room, largest_step.unsigned_abs().next_power_of_two());
    let [start, step, count] = [start, step, count].map(|value| plan.resize(value, wide, Sign::Unsigned));
    plan.cap(count, Limit::Check);

    let [first, rest] = [BinOp::UDiv, BinOp::URem].map(|op| plan.binary_imm(op, start, divisor));
    let position = plan.induction(Region::BODY, rest, step);
    let passed = plan.binary_imm(BinOp::UDiv, position, divisor);
    let whole = plan.add(passed, first);
    let same = plan.resize(whole, bits, Sign::Unsigned);
    let mut mapping: Mapping = masked.iter().map(|&(user, _)| (user, same)).chain([(node, same)]).collect();
    for user in [plan[node].users.clone(), plan[dividend].users.clone()].concat() {
        match plan.op(user) {
            Some((Op::Cast(CastOp::ZExt | CastOp::SExt), &[own])) if own == node => {
                mapping.insert(user, plan.resize(whole, plan[user].ty.bits(), Sign::Unsigned));
            }
            Some((Op::Binary(BinOp::SRem), &[own, by]))
                if own == dividend && sign == Sign::Signed && plan.small(by) == Some(divisor.into()) =>
            {
                mapping.insert(user, plan.binary(BinOp::URem, own, by));
            }
            _ => {}
        }
    }
    // Such as the correction that rounds a negative quotient down.
    let is_sign_test = |&test: &Node| {
        sign == Sign::Signed && plan[test].ty == Type::BOOL && plan.op(test).is_some() && plan.inputs(test).is_empty()
    };
    for test in plan.dependents(dividend).into_iter().filter(is_sign_test).collect_vec() {
        let natural = (0..bits - 1).map(Bit::variable).chain([Bit::constant(false)]).collect();
        if let Some(holds) = evaluate(plan, cx, test, [(dividend, natural)].into_iter().collect())[0].as_constant() {
            mapping.insert(test, plan.truth(holds));
        }
    }
    plan.substitute_all(mapping);
    Some(Quotient { dividend, divisor, position, passed })
}

/// The constant of a recipe that keeps many low bits.
fn low_mask(plan: &Plan, node: Node) -> Option<u64> {
    let (Op::Binary(BinOp::And), &[_, mask]) = plan.op(node)? else { return None };
    plan.as_constant(mask)?.to_u64().filter(|&mask| mask >= u16::MAX.into() && mask & mask.wrapping_add(1) == 0)
}

/// Counts the quotients that pass a check, as if there were one in each iteration, and then the iterations in those.
fn cap_guard(plan: &mut Plan, guard: Node, quotient: &Quotient) -> Option<()> {
    let Kind::Guard(cause) = plan[guard].kind else { return None };
    let conditions = plan.conjuncts(plan.condition(guard), true);
    let (zero, all) = (plan.int_like(quotient.passed, 0), plan.int_like(quotient.passed, -1));
    // Any one condition keeps the guard from failing. But the data may be what keeps a search going.
    (cause == Cause::Panic || plan.inputs(plan.condition(guard)).is_empty()).then_some(())?;
    let tried = if cause == Cause::Panic { &conditions[conditions.len() - 1..] } else { &conditions };
    let passing = tried.iter().find_map(|&(test, value)| {
        let (first, stand_in) = (plan.with(test, quotient.passed, zero), plan.counter(zero));
        (plan.is_invariant(first) && !plan.is_invariant(test)).then_some(())?;
        let test = plan.with(test, quotient.passed, stand_in);
        count_while(plan, test, !value, Region::BODY)
    })?;

    let most = plan.binary_imm(BinOp::UDiv, all, 2 * quotient.divisor);
    let passing = plan.intrinsic(Intrinsic::UMin, &[passing, most]);
    let (end, [start, step]) = (plan.binary_imm(BinOp::Mul, passing, quotient.divisor), plan.args(quotient.position));
    let room = plan.intrinsic(Intrinsic::USubSat, &[end, start]);
    let count = plan.binary(BinOp::UDiv, room, step);
    plan.cap(count, if cause == Cause::Exit { Limit::End } else { Limit::Check });
    plan.features.extend(cause.feature());
    plan.erase(guard);
    Some(())
}

/// The access's address as an invariant and a pace.
fn place(plan: &mut Plan, cx: &Context, access: Node, quotient: &Quotient) -> Option<(Node, Pace)> {
    (plan[access].region == Region::BODY).then_some(())?;
    let step = plan.small(plan.step(quotient.position));
    let speed = step.map_or(MAX_SPEED, |step| (step as u32).div_ceil(quotient.divisor));
    let (base, scale) = linear_in(plan, cx, plan.address(access), quotient.passed, speed.into())?;
    Some((
        base,
        Pace { divisor: quotient.divisor, scale: u16::try_from(scale).ok().filter(|&scale| scale > 0)?.into() },
    ))
}

/// Whether a load needs no mask, as that of a field's second word does not: it is just behind one that is read ahead anyway.
fn follows_window(plan: &Plan, cx: &Context, base: Node, pace: Pace, quotient: &Quotient) -> bool {
    let first = plan
        .find(|kind| matches!(kind, Kind::Spread(_, own) if *own == pace))
        .into_iter()
        .find(|&spread| plan.dividend(spread) == quotient.position);
    let gap = first.and_then(|spread| cx.difference(plan, base, plan.address(spread)));
    plan.small(plan.step(quotient.position)).is_none() && gap.is_some_and(|gap| (0..=MAX_GAP.into()).contains(&gap))
}

fn spread(plan: &mut Plan, cx: &Context, load: Node, base: Node, pace: Pace, quotient: &Quotient) -> Option<()> {
    let (ty, step, Pace { divisor, scale }) = (plan[load].ty, plan.step(quotient.position), pace);
    (matches!(ty.bits(), 8 | 16 | 32 | 64) && !ty.is_ptr()).then_some(())?;
    // The bytes by which a lane may be ahead of the one before.
    let room = ty.bytes().max(4);
    let largest_step = i64::from(room * divisor / scale);
    match plan.small(step) {
        Some(step) => {
            let has_gaps = (step as u32).div_ceil(divisor) * scale > ty.bytes();
            (step <= largest_step && (!has_gaps || cx.env.may_speculate())).then_some(())?;
        }
        None => {
            let can_shuffle = cx.env.target.unit().features.intersects(Features::BYTE_SHUFFLE);
            let has_guards = !plan.find(|kind| matches!(kind, Kind::Guard(_) | Kind::Loop(_))).is_empty();
            let is_even = divisor.is_power_of_two() && room % scale == 0 && !plan.layout.big_endian;
            (can_shuffle && is_even && !has_guards && cx.env.may_speculate()).then_some(())?;
            let fits = plan.icmp_imm(IntPred::Ule, step, largest_step);
            plan.require(fits, Retry::Never);
            plan.min_lanes = plan.min_lanes.max(Pace::WINDOW_BYTES / room);
        }
    }
    let kind = Kind::Spread(plan[load].kind.access()?, pace);
    let spread = plan.insert_before(load, kind, ty, &[base, quotient.position]);
    plan.replace_and_erase(load, spread);
    plan.features.insert(Feature::FractionalStride);
    Some(())
}

/// Needs all caps on the scalar loop's certain iterations. Stops the fast path while each window still ends before the
/// last byte that those iterations read.
pub fn keep_windows_inside(plan: &mut Plan, spread: Node) -> Option<()> {
    let (pace, step) = (plan[spread].kind.pace()?, plan.step(plan.dividend(spread)));
    if plan.small(step).is_some() {
        return Some(());
    }
    plan.find(|kind| matches!(kind, Kind::Guard(_))).is_empty().then_some(())?;
    let (last, zeros) = (plan.int_like(step, plan[step].ty.bits() - 1), plan.intrinsic(Intrinsic::Ctlz, &[step]));
    let (span, log) =
        (plan.int_like(step, (Pace::WINDOW_BYTES + MAX_GAP) / pace.scale * pace.divisor), plan.sub(last, zeros));
    let margin = plan.binary(BinOp::LShr, span, log);
    let margin = plan.advance_imm(margin, 1);
    let is_shortened = |count: Node| plan.op(count).is_some_and(|(_, args)| args.last() == Some(&margin));
    let caps = plan[Region::ENTRY].nodes.iter().filter(|&&node| matches!(plan[node].kind, Kind::Cap(_)));
    let counts = caps.map(|&cap| plan.allowed(cap)).filter(|&count| !is_shortened(count)).collect_vec();
    let certain = counts.into_iter().reduce(|a, b| plan.intrinsic(Intrinsic::UMin, &[a, b]))?;
    let count = plan.intrinsic(Intrinsic::USubSat, &[certain, margin]);
    plan.cap(count, Limit::Check);
    Some(())
}
