//! Cycles of one associative operation. A step is then its other operand, and steps compose by the operation itself.

use crate::host::Features;
use crate::ir::{BinOp, CastOp, Emit, Flags, FloatPred, Int, IntPred, Intrinsic, Op, Type};
use crate::plan::{Cause, Feature, Kind, Mapping, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use itertools::Itertools;
use std::collections::BTreeSet;

/// If every way from the phi to its next value applies one operation, then `next = phi op term`, and
/// the term is `next` with the neutral element for the phi.
pub fn as_scan(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([mut start, next], ty) = (plan.args(phi), plan[phi].ty);
    let (op, flags) = operation(plan, phi)?;
    let is_extreme = matches!(op, Op::Intrinsic(Intrinsic::MinNum | Intrinsic::MaxNum));
    if matches!(op, Op::Binary(BinOp::FAdd | BinOp::FMul)) && !flags.contains(Flags::REASSOC)
        || is_extreme && !flags.contains(Flags::NSZ) && exclude_negative_zero(plan, phi, &op).is_none()
    {
        return None;
    }
    let mut term = term_of(plan, phi, &op)?;
    if skips_nan(&op) {
        exclude_nan(plan, cx, phi, &op);
    }
    // `phi || term` hides a term that is poison, and `term || phi` a start that is.
    if ty == Type::BOOL {
        (start, term) = (plan.freeze(start), plan.freeze(term));
    }
    plan.features.extend((op == Op::Intrinsic(Intrinsic::UAddSat)).then_some(Feature::SaturatingSum));
    let scan = plan.insert_before(phi, Kind::Scan(op), ty, &[start, term]);
    plan.recipes[scan].flags = if ty.is_float() { flags } else { Flags::empty() };
    let inclusive = plan.float(Kind::Part(1), ty, &[scan]);
    plan.substitute_all(Mapping::from_iter([(next, inclusive), (phi, scan)]));
    plan.erase(phi);
    Some(())
}

fn term_of(plan: &mut Plan, phi: Node, op: &Op) -> Option<Node> {
    let (next, ty) = (plan.next(phi), plan[phi].ty);
    let mut mapping = Mapping::from_iter([(phi, plan.emit(Op::Const(op.neutral(ty)?), ty, &[]))]);
    // A NaN among the terms is skipped later anyway.
    if skips_nan(op) {
        let first = offers(plan, phi, op).into_iter().filter(|&(step, _)| plan[step].args.contains(&phi));
        mapping.extend(first);
    }
    Some(plan.substitute(next, &mut mapping))
}

fn skips_nan(op: &Op) -> bool {
    use Intrinsic::*;
    matches!(op, Op::Intrinsic(MinNum | MaxNum | MinimumNum | MaximumNum))
}

/// Each use of `op` in the phi's cycle, and the value that it brings in.
fn offers(plan: &Plan, phi: Node, op: &Op) -> Vec<(Node, Node)> {
    let cycle = plan.expression(&[plan.next(phi)]).intersection(&plan.dependents(phi)).copied().collect_vec();
    let steps = cycle.iter().copied().filter(|&node| plan.op(node).is_some_and(|(own, _)| own == op));
    steps.filter_map(|step| Some((step, *plan[step].args.iter().find(|arg| !cycle.contains(arg))?))).collect()
}

/// From a number on, an extreme that skips NaN stays a number, so infinity is neutral. Except on x86, a signalling NaN
/// may wipe out what came before it, which is left to the scalar loop.
fn exclude_nan(plan: &mut Plan, cx: &Context, phi: Node, op: &Op) {
    let (start, ty) = (plan.start(phi), plan[phi].ty);
    let is_number = plan.fcmp(!FloatPred::UNORDERED, start, start);
    plan.require(is_number, Retry::Later);
    if cx.env.target.unit().features.contains(Features::SSE2) {
        return;
    }
    let [infinity, quiet] = [f64::INFINITY, f64::NAN].map(|value| {
        let bits = Int::from_float(ty, value).expect("the type has a neutral element");
        plan.emit(Op::Const(bits), ty.as_int(), &[])
    });
    for (_, offer) in offers(plan, phi, op) {
        let size = plan.intrinsic(Intrinsic::Fabs, &[offer]);
        let (bits, least) = (plan.cast(CastOp::Bitcast, size, ty.as_int()), plan.advance_imm(infinity, 1));
        let (place, count) = (plan.sub(bits, least), plan.sub(quiet, least));
        let is_signalling = plan.icmp(IntPred::Ult, place, count);
        plan.append(Region::BODY, Kind::Guard(Cause::Detour), Type::VOID, &[is_signalling]);
    }
}

/// The order of `fmin` or `fmax` shows only in a tie between the two zeros, so -0 is left to the scalar loop.
fn exclude_negative_zero(plan: &mut Plan, phi: Node, op: &Op) -> Option<()> {
    let (start, ty) = (plan.start(phi), plan[phi].ty);
    let (_, offer) = offers(plan, phi, op).into_iter().exactly_one().ok()?;
    let zero = plan.emit(Op::Const(Int::from_float(ty, -0.0)?), ty.as_int(), &[]);
    let compare = |plan: &mut Plan, pred, value| {
        let bits = plan.cast(CastOp::Bitcast, value, ty.as_int());
        plan.icmp(pred, bits, zero)
    };
    let is_plain = compare(plan, IntPred::Ne, start);
    plan.require(is_plain, Retry::Later);
    if !matches!(plan.op(offer), Some((Op::Intrinsic(Intrinsic::Fabs), _))) {
        let term = term_of(plan, phi, op)?;
        let fails = compare(plan, IntPred::Eq, term);
        plan.append(Region::BODY, Kind::Guard(Cause::Detour), Type::VOID, &[fails]);
    }
    plan.features.insert(Feature::Selection);
    Some(())
}

/// The one operation of the phi's cycle, and the flags that all its uses share.
pub fn operation(plan: &Plan, phi: Node) -> Option<(Op, Flags)> {
    let dependents = plan.dependents(phi);
    let mut found: Option<(Op, Flags)> = None;
    for node in plan.expression(&[plan.next(phi)]).intersection(&dependents).copied().filter(|&node| node != phi) {
        let Some(op) = step(plan, node, &dependents)? else { continue };
        let (known, flags) = found.get_or_insert((op.clone(), Flags::all()));
        (*known == op).then(|| *flags &= plan[node].flags)?;
    }
    found
}

/// What one recipe of a cycle applies; `Some(None)` for a choice between two of the cycle's values.
fn step(plan: &Plan, node: Node, dependents: &BTreeSet<Node>) -> Option<Option<Op>> {
    let (op, args) = plan.op(node)?;
    let is_cyclic: Vec<_> = args.iter().map(|arg| dependents.contains(arg)).collect();
    let is_mask = plan[node].ty == Type::BOOL;
    Some(Some(match (op, &is_cyclic[..]) {
        (Op::Select, [false, true, true]) => return Some(None),
        (Op::Select, [true, false, false] | [false, false, true]) if is_mask && plan.is_true(args[1]) => {
            Op::Binary(BinOp::Or)
        }
        (Op::Select, [true, false, false] | [false, true, false]) if is_mask && plan.is_zero(args[2]) => {
            Op::Binary(BinOp::And)
        }
        (Op::Binary(BinOp::Sub), [true, false]) => Op::Binary(BinOp::Add),
        (Op::Binary(BinOp::FSub), [true, false]) | (Op::Intrinsic(Intrinsic::FMulAdd), [false, false, true]) => {
            Op::Binary(BinOp::FAdd)
        }
        (_, [true, false] | [false, true]) if op.neutral(plan[node].ty).is_some() => op.clone(),
        _ => return None,
    }))
}
