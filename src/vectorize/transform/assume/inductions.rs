//! Finds the phis that move by the same amount in each iteration.

use crate::ir::{BinOp, Emit, IntPred, Op, Sign, Type};
use crate::plan::{Kind, Limit, Mapping, Node, Plan, Retry};
use crate::vectorize::context::Context;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

const MAX_RADIX: i64 = 64;

/// Returns whether anything changed.
pub fn recognize(plan: &mut Plan, cx: &Context) -> bool {
    let mut changed = false;
    for phi in plan.find(|kind| *kind == Kind::Phi) {
        let counter = if plan[phi].ty.is_ptr() { as_offset(plan, phi) } else { Some(phi) };
        changed |= counter.is_some_and(|counter| as_induction(plan, cx, counter) || counter != phi);
    }
    changed
}

/// The step of a phi that is an induction.
pub fn step_of(plan: &mut Plan, cx: &Context, phi: Node) -> Option<Node> {
    let ([_, next], ty) = (plan.args(phi), plan[phi].ty);
    (ty.is_int() && ty != Type::BOOL && plan.expression(&[next]).contains(&phi)).then_some(())?;
    let zero = plan.int(ty, 0);
    let step = Some(plan.with(next, phi, zero)).filter(|&step| plan.is_outside(step, plan[phi].region))?;
    cx.coefficient(plan, next, phi)?.is_one().then_some(step)
}

fn as_induction(plan: &mut Plan, cx: &Context, phi: Node) -> bool {
    let [start, next] = plan.args(phi);
    let induction = step_of(plan, cx, phi).map(|step| plan.induction(plan[phi].region, start, step));
    induction.or((next == phi).then_some(start)).map(|closed| plan.replace_and_erase(phi, closed)).is_some()
}

/// Replaces a pointer that only ever moves by its start and a new phi, the bytes that it has moved.
pub fn as_offset(plan: &mut Plan, phi: Node) -> Option<Node> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty.as_int());
    let zero = plan.int(ty, 0);
    let offset = plan.insert_before(phi, Kind::Phi, ty, &[zero, zero]);
    let mut offsets = BTreeMap::from([(phi, offset)]);
    let pointers: BTreeSet<_> = plan.expression(&[next]).into_iter().filter(|&node| plan[node].ty.is_ptr()).collect();
    for node in pointers {
        let of = |node| offsets.get(&node).copied();
        let moved = match plan.op(node) {
            Some((&Op::Index(scale), &[base, index])) => of(base).map(|base| {
                let bytes = plan.binary_imm(BinOp::Mul, index, scale);
                plan.add(base, bytes)
            }),
            Some((Op::Select, &[condition, a, b])) => of(a).zip(of(b)).map(|(a, b)| plan.select(condition, a, b)),
            _ => None,
        };
        offsets.extend(moved.map(|moved| (node, moved)));
    }
    let Some(&moved) = offsets.get(&next) else {
        plan.erase(offset);
        return None;
    };
    plan.set_operand(offset, 1, moved);
    let pointer = plan.index(start, offset, 1);
    plan.replace_and_erase(phi, pointer);
    Some(offset)
}

/// A counter that wraps at the width of a word, and another that steps when it does, are the two digits of one induction.
/// So is a bit iterator's position. Returns whether it found such a pair.
pub fn as_digits(plan: &mut Plan) -> bool {
    plan.phis()
        .into_iter()
        .tuple_combinations()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .any(|(low, high)| join_digits(plan, low, high).is_some())
}

fn join_digits(plan: &mut Plan, low: Node, high: Node) -> Option<()> {
    let ([start, next], [first, following]) = (plan.args(low), plan.args(high));
    let is_own = |value: Node, phis: &[Node]| {
        let is_known =
            |node: &Node| phis.contains(node) || plan.op(*node).is_some_and(|(op, _)| !matches!(op, Op::Host(_)));
        plan.inputs(value).len() == phis.len() && plan.expression(&[value]).iter().all(is_known)
    };
    let is_wide = |phi: Node| !plan[phi].ty.is_float() && plan[phi].ty.bits() >= 8;
    (plan[low].ty.is_int() && is_wide(low) && is_wide(high) && is_own(next, &[low]) && is_own(following, &[low, high]))
        .then_some(())?;
    // What each value of the low digit leads to: its next value, and how far the high one moves.
    let mut step = |digit: i64| {
        let value = plan.int_like(low, digit);
        let [next, following] = [next, following].map(|node| plan.with(node, low, value));
        let moved = match plan.op(following) {
            Some((Op::Binary(BinOp::Add) | Op::Index(1), &[own, amount])) if own == high => plan.small(amount),
            _ => (following == high).then_some(0),
        };
        plan.small(next).zip(moved)
    };
    let last = (0..MAX_RADIX).find(|&digit| step(digit) != Some((digit + 1, 0)))?;
    let (_, carry) = step(last).filter(|&(next, carry)| next == 0 && carry > 0 && matches!(last, 7 | 15 | 31 | 63))?;

    let is_digit = plan.icmp_imm(IntPred::Ule, start, last);
    plan.require(is_digit, Retry::Never);
    let start = plan.resize(start, plan.count_type().bits(), Sign::Unsigned);
    let mut mapping = Mapping::default();
    for (offset, low, high) in [(0, low, high), (1, next, following)] {
        let start = plan.advance_imm(start, offset);
        let position = plan.counter(start);
        let [digit, carries] = [BinOp::URem, BinOp::UDiv].map(|op| plan.binary_imm(op, position, last + 1));
        let carry = plan.int(plan[high].ty.as_int(), carry);
        mapping.extend([
            (low, plan.resize(digit, plan[low].ty.bits(), Sign::Unsigned)),
            (high, plan.stepped(first, carry, carries)),
        ]);
    }
    let most = plan.int(plan.count_type(), -MAX_RADIX - 1);
    plan.cap(most, Limit::Check);
    plan.substitute_all(mapping);
    [low, high].into_iter().for_each(|phi| plan.erase(phi));
    Some(())
}
