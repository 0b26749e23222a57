//! Makes addresses and exit tests linear in the iteration, for as long as nothing wraps.

use super::caps::{steps_before_wrap, steps_within};
use super::choices::{alternatives, periodic_premise};
use crate::ir::{BinOp, CastOp, Emit, Int, IntPred, Op, Sign, Type};
use crate::plan::{Cause, Feature, Kind, Limit, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;

/// Turns an access through `select(c, p, q)` into one through `p` and one through `q`.
pub fn split_chosen_address(plan: &mut Plan, _: &mut Context) -> bool {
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

/// Makes one assumption that brings an address or a guard's operand closer to an induction.
pub fn straighten_operand(plan: &mut Plan, cx: &mut Context) -> bool {
    for node in plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_) | Kind::Guard(_))) {
        let (operand, is_guard) = (plan[node].args[0], matches!(plan[node].kind, Kind::Guard(_)));
        let roots = match is_guard {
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
            cx.is_guess = true;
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
    let source = std::iter::successors(Some(node), |&node| is_phi(node).then(|| plan[node].args[1])).take(4).last();
    is_phi(node)
        && source.is_some_and(|source| plan.is_invariant(source) || plan[source].kind == Kind::Induction(Region::BODY))
}

/// Replaces `node` by an induction, if its operands are inductions and that holds for a while.
fn straighten(plan: &mut Plan, node: Node) -> bool {
    let ty = plan[node].ty;
    if plan.is_invariant(node) || ty == Type::BOOL || !(ty.is_int() || ty.is_ptr()) {
        return false;
    }
    plan.origin = plan[node].origin;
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
    let stride = plan.small(plan[index].args[1])?;
    let (start, step) = (plan.copy_with(node, &[plan[index].args[0]]), plan.int(ty, stride));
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
            let count = steps_within(plan, room, stride.unsigned_abs());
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
    let count = steps_before_wrap(plan, start, stride, sign);
    plan.cap(count, if plan[start].ty.bits() <= 16 { Limit::Pause } else { Limit::Check });
}

/// Assumes that the run-time factor in an address's step is 1, if the accesses are then adjacent.
fn assume_unit_stride(plan: &mut Plan, access: Node) -> bool {
    let address = plan[access].args[0];
    if !plan.inputs(address).is_empty() {
        return false;
    }
    let inductions =
        plan.expression(&[address]).into_iter().filter(|&node| plan[node].kind == Kind::Induction(Region::BODY));
    let steps: Vec<_> = inductions.map(|induction| plan[induction].args[1]).collect();
    let mut leaves = plan
        .expression(&steps)
        .into_iter()
        .filter(|&node| !matches!(plan.op(node), Some((Op::Const(_), _) | (_, [_, ..]))));
    let (Some(factor), None) = (leaves.next(), leaves.next()) else { return false };
    // In a nest, a run-time step is the length of a row.
    if !matches!(plan[factor].kind, Kind::Op(Op::Host(_))) || !plan[factor].ty.is_int() || plan.regions.len() > 3 {
        return false;
    }
    let (one, size) = (plan.int_like(factor, 1), plan.accessed_type(access).bytes());
    let is_unit = |step| {
        let step = plan.with(step, factor, one);
        plan.small(step).is_some_and(|step| step.unsigned_abs() == 1 || step.unsigned_abs() == u64::from(size))
    };
    if !steps.into_iter().all(is_unit) {
        return false;
    }
    plan.replace(factor, one);
    let holds = plan.icmp(IntPred::Eq, factor, one);
    plan.insert(Region::ENTRY, 0, Kind::Require(Retry::Never), Type::VOID, &[holds]);
    true
}
