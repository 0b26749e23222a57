//! Finds the phis that move by the same amount in each iteration.

use crate::ir::{Emit, Op, Type};
use crate::plan::{Kind, Node, Plan};
use std::collections::{BTreeMap, BTreeSet};

/// Returns whether anything changed.
pub fn recognize(plan: &mut Plan) -> bool {
    let mut changed = false;
    for phi in plan.find(|kind| *kind == Kind::Phi) {
        let counter = if plan[phi].ty.is_ptr() { as_offset(plan, phi) } else { Some(phi) };
        changed |= counter.is_some_and(|counter| as_induction(plan, counter) || counter != phi);
    }
    changed
}

/// The step of a phi that is an induction.
pub fn step_of(plan: &mut Plan, phi: Node) -> Option<Node> {
    let ([_, next], ty) = (plan.args(phi), plan[phi].ty);
    if !ty.is_int() || ty == Type::BOOL || !plan.coefficient(next, phi, &plan.dependents(phi))?.is_one() {
        return None;
    }
    let zero = plan.int(ty, 0);
    Some(plan.with(next, phi, zero)).filter(|&step| plan.is_outside(step, plan[phi].region))
}

fn as_induction(plan: &mut Plan, phi: Node) -> bool {
    let [start, next] = plan.args(phi);
    let induction = step_of(plan, phi).map(|step| plan.induction(plan[phi].region, start, step));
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
                let bytes = plan.binary_imm(crate::ir::BinOp::Mul, index, scale);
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
