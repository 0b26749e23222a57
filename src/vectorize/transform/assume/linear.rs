//! Makes addresses and exit tests linear in the iteration, for as long as nothing wraps.

use super::choices::{alternatives, periodic_premise};
use super::likely::assume_unit_stride;
use crate::analysis::scev::{Lasting, Line};
use crate::ir::{BinOp, CastOp, Emit, Int, IntPred, Op, Sign, Type};
use crate::plan::{Access, Cause, Feature, Kind, Limit, Mapping, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use crate::vectorize::transform::quotients::has_quotient;

/// Turns an access through `select(c, p, q)` into one through `p` and one through `q`.
pub fn split_chosen_address(plan: &mut Plan, _: &Context) -> bool {
    for access in plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_))) {
        let (args, kind, ty) = (plan[access].args.clone(), plan[access].kind.clone(), plan[access].ty);
        let bases = std::iter::successors(Some(args[0]), |&node| {
            matches!(plan.op(node)?.0, Op::Index(_)).then(|| plan[node].args[0])
        });
        let choice = bases.last().filter(|&base| !plan.is_invariant(base));
        let Some((choice, (Op::Select, &[condition, a, b]))) = choice.and_then(|base| Some((base, plan.op(base)?)))
        else {
            continue;
        };
        let otherwise = plan.not(condition);
        let [first, second] = [(condition, a), (otherwise, b)].map(|(chosen, base)| {
            let (mut args, mask) = (args.clone(), args.len() - 1);
            (args[0], args[mask]) = (plan.with(args[0], choice, base), plan.and_then(args[mask], chosen));
            plan.insert_before(access, kind.clone(), ty, &args)
        });
        if ty != Type::VOID {
            let loaded = plan.select(condition, first, second);
            plan.replace(access, loaded);
        }
        plan.erase(access);
        plan.features.insert(Feature::ConditionalAccess);
        return true;
    }
    false
}

/// A window that slides by less than its length, and is only compared with something fixed, is compared piece by piece.
/// The pieces are adjacent from lane to lane.
pub fn split_overlapping_load(plan: &mut Plan) -> bool {
    let loads = plan.find(|kind| matches!(kind, Kind::Load(_)));
    loads.into_iter().any(|load| split_window(plan, load).is_some())
}

fn split_window(plan: &mut Plan, load: Node) -> Option<()> {
    let ([address, mask], ty, access) = (plan.args(load), plan[load].ty, plan[load].kind.access()?);
    (plan[address].kind == Kind::Induction(Region::BODY) && ty.is_int() && ty.bits() <= 64 && ty.bits() % 8 == 0)
        .then_some(())?;
    let size = plan.small(plan.step(address))?.unsigned_abs();
    let size = u32::try_from(size)
        .ok()
        .filter(|&size| size.is_power_of_two() && size < ty.bytes() && ty.bytes() % size == 0)?;
    let test = |&user: &Node| match plan.op(user)? {
        (&Op::ICmp(pred @ (IntPred::Eq | IntPred::Ne)), &[a, b]) => {
            Some((user, pred, if a == load { b } else { a })).filter(|test| plan.is_invariant(test.2))
        }
        _ => None,
    };
    let tests: Vec<_> = plan[load].users.iter().map(test).collect::<Option<_>>()?;
    let piece = |offset: u32| {
        let (address, kind) = (plan.advance_imm(address, offset.into()), Kind::Load(Access { align: 1, ..access }));
        let place = if plan.layout.big_endian { ty.bytes() - size - offset } else { offset };
        (plan.insert_before(load, kind, Type::int(8 * size), &[address, mask]), 8 * place)
    };
    let pieces: Vec<_> = (0..ty.bytes()).step_by(size as usize).map(piece).collect();
    let mut mapping = Mapping::default();
    for (test, pred, wanted) in tests {
        let is_same = pieces.iter().fold(plan.truth(true), |all, &(piece, shift)| {
            let own = plan.binary_imm(BinOp::LShr, wanted, shift);
            let own = plan.resize(own, 8 * size, Sign::Unsigned);
            let is_same = plan.icmp(IntPred::Eq, piece, own);
            plan.binary(BinOp::And, all, is_same)
        });
        mapping.insert(test, if pred == IntPred::Eq { is_same } else { plan.not(is_same) });
    }
    plan.substitute_all(mapping);
    plan.erase(load);
    Some(())
}

/// Makes one assumption that brings an address or a guard's operand closer to an induction.
pub fn straighten_operand(plan: &mut Plan, _: &Context) -> bool {
    for node in plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_) | Kind::Guard(_))) {
        let (operand, is_guard) = (plan[node].args[0], matches!(plan[node].kind, Kind::Guard(_)));
        let roots = match is_guard {
            // A test of a position's two digits is capped by its quotient, and needs no pause at each remainder of 0.
            true if plan.conjuncts(operand, true).len() > 1 && has_quotient(plan, operand) => Vec::new(),
            true => compared(plan, operand),
            false => vec![operand],
        };
        for root in roots {
            let inputs = plan.inputs(root);
            if inputs.iter().any(|&input| !is_lagging(plan, input)) {
                continue;
            }
            let mut candidates = inputs.into_iter().chain(plan.expression(&[root]));
            if candidates.any(|candidate| straighten(plan, candidate)) {
                return true;
            }
        }
        if !is_guard && assume_unit_stride(plan, node) {
            return true;
        }
    }
    false
}

/// The integers that a condition compares.
fn compared(plan: &Plan, condition: Node) -> Vec<Node> {
    let comparisons =
        plan.conjuncts(condition, true).into_iter().filter_map(|(part, value)| plan.comparison(part, value));
    comparisons
        .filter(|&(_, a, b)| plan.inputs(a).len() + plan.inputs(b).len() <= 1)
        .flat_map(|(_, a, b)| [a, b])
        .collect()
}

/// Whether `node` is a phi that repeats an induction or an invariant, some iterations late.
fn is_lagging(plan: &Plan, node: Node) -> bool {
    let is_phi = |node: Node| plan[node].kind == Kind::Phi && plan[node].region == Region::BODY;
    let source = std::iter::successors(Some(node), |&node| is_phi(node).then(|| plan.next(node))).take(4).last();
    is_phi(node)
        && source.is_some_and(|source| plan.is_invariant(source) || plan[source].kind == Kind::Induction(Region::BODY))
}

/// Replaces `node` by an induction, if its operands are inductions and that holds for a while.
fn straighten(plan: &mut Plan, node: Node) -> bool {
    let ty = plan[node].ty;
    if plan.is_invariant(node) || ty == Type::BOOL || !(ty.is_int() || ty.is_ptr()) {
        return false;
    }
    if plan[node].region != Region::BODY {
        return widen_inner_index(plan, node).is_some();
    }
    let induction = if plan[node].kind == Kind::Phi { catch_up(plan, node) } else { until_wrap(plan, node) };
    if let Some(induction) = induction {
        plan.replace(node, induction);
        return true;
    }
    // A clamped index follows its induction, except near an end.
    let assumption = alternatives(plan, node).into_iter().find(|assumption| {
        let mut outcome = |node| plan.with(node, assumption.choice, assumption.value);
        let outcome = outcome(node);
        let is_counted = |node: Node| plan.is_invariant(node) || plan[node].kind == Kind::Induction(Region::BODY);
        let is_decided =
            plan.comparison(assumption.fails, true).is_some_and(|(_, a, b)| is_counted(a) && is_counted(b));
        assumption.premise.is_none() && is_decided && plan[outcome].kind == Kind::Induction(Region::BODY)
    });
    assumption.map(|assumption| assumption.make(plan, Cause::Rare)).is_some()
}

/// An inner loop's narrow index becomes a wide one, with a guard that it stays in the narrow one's range.
fn widen_inner_index(plan: &mut Plan, node: Node) -> Option<()> {
    let ((&Op::Cast(cast), &[index]), region) = (plan.op(node)?, plan[node].region) else { return None };
    let (sign, ty) = (cast.extension()?, plan[node].ty);
    (plan[index].kind == Kind::Induction(region) && ty == plan.count_type() && plan[index].ty.bits() >= 32)
        .then_some(())?;
    let stride = plan.small(plan.step(index))?;
    let (start, step) = (plan.copy_with(node, &[plan.start(index)]), plan.int(ty, stride));
    let wide = plan.induction(region, start, step);
    plan.replace(node, wide);
    let bits = plan[index].ty.bits();
    let place = plan.binary_imm(BinOp::Sub, wide, Int::min_value(bits, sign).value(sign));
    let wraps = plan.icmp_imm(IntPred::Ugt, place, Int::max_value(bits, Sign::Unsigned).value(Sign::Unsigned));
    plan.insert(region, 0, Kind::Guard(Cause::Panic), Type::VOID, &[wraps]);
    Some(())
}

/// A lagging phi is an induction from its second iteration on.
fn catch_up(plan: &mut Plan, phi: Node) -> Option<Node> {
    let [start, next] = plan.args(phi);
    let (first_next, step) = plan.as_induction(next, Region::BODY)?;
    let back = plan.neg(step);
    let expected = plan.advance(first_next, back);
    let is_in_step = plan.icmp(IntPred::Eq, start, expected);
    plan.require(is_in_step, Retry::Later);
    plan.features.insert(Feature::HiddenInduction);
    Some(plan.induction(Region::BODY, expected, step))
}

fn until_wrap(plan: &mut Plan, node: Node) -> Option<Node> {
    let (op, mut args) = plan.op(node).map(|(op, args)| (op.clone(), args.to_vec()))?;
    if op == Op::Binary(BinOp::And) && plan.is_invariant(args[0]) {
        args.reverse();
    }
    (plan[*args.first()?].kind == Kind::Induction(Region::BODY) && args[1..].iter().all(|&arg| plan.is_invariant(arg)))
        .then_some(())?;
    let [start, step] = plan.args(args[0]);
    let (ty, stride) = (plan[node].ty, plan.small(step)?);
    args[0] = start;
    let first = plan.copy_with(node, &args);
    let (new_stride, sign) = match op {
        Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) => (stride, cast.extension()),
        Op::Binary(op @ (BinOp::LShr | BinOp::AShr)) => {
            let amount =
                plan.small(args[1]).filter(|amount| (0..=i64::from(stride.trailing_zeros())).contains(amount))?;
            (stride >> amount, Some(if op == BinOp::LShr { Sign::Unsigned } else { Sign::Signed }))
        }
        Op::Binary(op @ (BinOp::And | BinOp::URem | BinOp::SRem)) => {
            let premise = periodic_premise(plan, op, args[1])?;
            plan.require(premise, Retry::Never);
            let highest = plan.binary_imm(BinOp::Sub, args[1], u8::from(op != BinOp::And));
            let room = if stride > 0 { plan.sub(highest, first) } else { first };
            let count = plan.steps_within(room, stride.unsigned_abs());
            plan.cap(count, Limit::Pause);
            if op == BinOp::SRem {
                let is_natural = plan.icmp_imm(IntPred::Sge, start, 0);
                plan.require(is_natural, Retry::Later);
            }
            plan.features.insert(Feature::HiddenInduction);
            let sign = if op == BinOp::SRem && stride > 0 { Sign::Signed } else { Sign::Unsigned };
            (stride, (op != BinOp::And).then_some(sign))
        }
        _ => return None,
    };
    sign.into_iter().for_each(|sign| assume_no_wrap(plan, start, stride, sign));
    let new_step = plan.int(ty, new_stride);
    Some(plan.induction(Region::BODY, first, new_step))
}

/// Stops the fast path before a value that moves from `start` by at most `stride` at a time wraps.
pub fn assume_no_wrap(plan: &mut Plan, start: Node, stride: i64, sign: Sign) {
    let count = plan.steps_before_wrap(Line { start, stride }, sign);
    plan.cap(count, if plan[start].ty.bits() <= 16 { Limit::Pause } else { Limit::Check });
}

/// `node` as an invariant plus a multiple of a count, which starts at 0 and rises by at most `speed` in each iteration.
/// Assumes that narrow indices do not wrap.
pub fn linear_in(plan: &mut Plan, cx: &Context, mut node: Node, count: Node, speed: i64) -> Option<(Node, i64)> {
    let extensions = plan.expression(&[node]).intersection(&plan.dependents(count)).copied().collect::<Vec<_>>();
    let extension =
        |node| Some((node, if let (Op::Cast(cast), _) = plan.op(node)? { cast.extension()? } else { None? }));
    if let Some((extension, sign)) = extensions.into_iter().rev().find_map(extension) {
        let (start, stride) =
            linear_in(plan, cx, plan.operand(extension), count, speed).filter(|&(_, stride)| stride > 0)?;
        assume_no_wrap(
            plan,
            start,
            stride.checked_mul(speed).filter(|&most| most >> (plan[start].ty.bits() - 1).min(62) == 0)?,
            sign,
        );
        let (start, step) = (plan.copy_with(extension, &[start]), plan.int_like(extension, stride));
        let wide = plan.stepped(start, step, count);
        node = plan.with(node, extension, wide);
    }
    let stride = cx.coefficient(plan, node, count)?.value(Sign::Signed).try_into().ok()?;
    let zero = plan.int_like(count, 0);
    Some((plan.with(node, count, zero), stride)).filter(|&(start, _)| plan.is_invariant(start))
}
