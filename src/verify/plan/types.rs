//! What each recipe takes and gives.
//!
//! - It has the right number of operands, each of them a scalar of the right type: a value, an address or a mask.
//! - A part's index is in range, and it has the type of that result.
//! - `final` is of a recurrence, and a count is a `count` recipe.
//! - A value of the host exists before the loop, and has the type that it has there.
//! - Every carried value has a resume value, and every live-out a value to finish with.

use super::{Checked, Fault, Subject, recipes};
use crate::ir::{Op, Type, Value};
use crate::plan::{Fold, Kind, Node, Plan};
use crate::verify::signature::{self, Mismatch, Want, expect};
use itertools::Itertools;

pub fn check(plan: &Plan, subject: &Subject) -> Checked {
    recipes(plan)
        .try_for_each(|node| recipe(plan, node, subject).map_err(|wrong| Fault::of_mismatch(plan, node, wrong)))
}

fn recipe(plan: &Plan, node: Node, subject: &Subject) -> signature::Checked {
    use Want::*;
    let (ty, args, function) = (plan[node].ty, types(plan, &plan[node].args), subject.function());
    let arg = |index: usize| args.get(index).copied().unwrap_or(Type::VOID);
    let kind_of = |index: usize| plan[node].args.get(index).map(|&arg| &plan[arg].kind);
    let like = |values: &[crate::ir::Value]| values.iter().map(|&value| Is(function[value].ty)).collect_vec();
    let any = |others: usize| vec![Value; args.len().saturating_sub(others)];
    let (same, void, mask, count, address) =
        (Is(ty), Is(Type::VOID), Is(Type::BOOL), Is(plan.count_type()), Pointer(None));
    expect(!ty.is_vector(), "a scalar type")?;
    let (result, wanted) = match &plan[node].kind {
        &Kind::Op(Op::Host(value)) => (host_type(subject, value)?, vec![]),
        Kind::Op(op) => {
            let is_division = matches!(op, Op::Binary(_));
            expect(op.effects().is_empty() || is_division, "a pure operation")?;
            return signature::operation(op, ty, &args);
        }
        &Kind::State(index) => {
            let phi = like(&subject.scalar.phis).get(index as usize).copied();
            (phi.ok_or(wrong(None, "the index of one of the scalar loop's phis"))?, vec![])
        }
        Kind::Width | Kind::Lane => (Int(None), vec![]),
        Kind::Induction(_) => (if ty.is_ptr() { address } else { Int(None) }, vec![same, Is(ty.as_int())]),
        &Kind::Part(index) => {
            let part = plan[node].args.first().and_then(|&whole| part_type(plan, whole, index as usize));
            (Is(part.ok_or(wrong(Some(0), "a recipe with this part"))?), vec![Is(arg(0))])
        }
        Kind::Done => (count, vec![]),
        Kind::Final => {
            let whole = |&value: &Node| if let Kind::Part(_) = plan[value].kind { plan[value].args[0] } else { value };
            let recurrence = plan[node].args.first().map(whole).filter(|&whole| plan[whole].kind.is_recurrence());
            recurrence.ok_or(wrong(Some(0), "a recurrence"))?;
            (Value, vec![same])
        }
        Kind::Last => (Value, vec![same]),
        Kind::Require(_) | Kind::Guard(_) | Kind::Loop(_) => (void, vec![mask]),
        Kind::Cap(_) => (void, vec![count]),
        Kind::TestCaps | Kind::Serial(_) => (void, vec![]),
        Kind::Invariant(_) | Kind::LoadGroup(..) => (Value, vec![address]),
        Kind::LoadBytes(_) => (Int(None), vec![address]),
        Kind::Phi | Kind::Previous => (Value, vec![same; 2]),
        Kind::Scan(op) | Kind::Reduce(Fold::Combine(op)) => {
            expect(op.neutral(ty).is_some(), "an associative operation")?;
            return signature::operation(op, ty, &args);
        }
        Kind::Reduce(Fold::Widening(_)) => (Int(None), vec![same, Int(None)]),
        Kind::Reduce(Fold::Horner) => (Int(None), vec![same; 3]),
        Kind::Reduce(_) => (Int(None), vec![same; 2]),
        Kind::Compose(algebra, distance) => {
            expect(algebra.fits(ty), "a type that the algebra is defined on")?;
            expect((1..=plan.min_lanes).contains(distance), "a lane for each of its recurrences")?;
            (same, vec![same; *distance as usize + algebra.identity(ty.bits()).len()])
        }
        Kind::Carryless(matrix) => {
            expect(matrix.of_state.len() == ty.bits() as usize, "a column for each bit of the state")?;
            expect(matrix.of_input.len() <= arg(1).bits() as usize, "a bit of the input for each column")?;
            (Int(None), [same].into_iter().chain(matrix.of_input.first().map(|_| Int(None))).collect())
        }
        Kind::Count => (count, vec![mask]),
        Kind::Selection(order, region) => {
            let kept = types(plan, &plan[plan.terminator(*region)].args).into_iter().map(Is).collect_vec();
            let key = order.map_or(Some(mask), |_| kept.first().copied());
            (void, [mask].into_iter().chain(key).chain(kept).collect())
        }
        Kind::Load(_) => (Value, vec![address, mask]),
        Kind::Store(_) => (void, vec![address, Value, mask]),
        Kind::StoreGroup(_, group) => (void, [vec![address], vec![Is(arg(1)); group.stride as usize]].concat()),
        Kind::Spread(..) | Kind::LoadBit(_) | Kind::StoreBit(_) if !matches!(kind_of(1), Some(Kind::Induction(_))) => {
            return Err(wrong(Some(1), "an induction"));
        }
        Kind::Spread(..) => (Value, vec![address, count]),
        Kind::LoadBit(_) => (mask, vec![address, count]),
        Kind::StoreBit(_) => {
            expect(plan.min_lanes >= 8, "vectors of whole bytes")?;
            (void, vec![address, count, mask, mask, mask])
        }
        Kind::Recall(_) => {
            expect(plan.min_lanes == plan.max_lanes, "a plan with only one width")?;
            let halves = |kind: &Kind| matches!(kind, Kind::Scan(_) | Kind::Reduce(_) | Kind::Compose(..));
            expect(plan.min_lanes.is_power_of_two() || plan.find(halves).is_empty(), "a width that trees can halve")?;
            (Value, vec![address, same])
        }
        Kind::Pick(_) => (Is(Type::I8), vec![Is(Type::I8)]),
        Kind::Lookup(..) => (Value, vec![address, Int(None)]),
        Kind::Expand(_) | Kind::Compress(_) if kind_of(1) != Some(&Kind::Count) => {
            return Err(wrong(Some(1), "a count"));
        }
        Kind::Expand(_) => (Value, vec![address, count]),
        Kind::Compress(_) => (void, vec![address, count, Value, mask]),
        Kind::Call(_) => (same, [any(1), vec![mask]].concat()),
        Kind::Active => (mask, vec![mask]),
        Kind::Repeat => (void, [vec![mask], any(1)].concat()),
        Kind::Yield => (void, any(0)),
        Kind::Finish => (void, [vec![mask], like(&subject.live_outs())].concat()),
        Kind::Resume => (void, like(&subject.scalar.phis)),
    };
    result.check(None, ty)?;
    signature::operands(&args, &wanted)
}

fn types(plan: &Plan, nodes: &[Node]) -> Vec<Type> {
    nodes.iter().map(|&node| plan[node].ty).collect()
}

fn wrong(operand: Option<usize>, expected: &str) -> Mismatch {
    Mismatch { operand, expected: expected.to_owned() }
}

fn host_type(subject: &Subject, value: Value) -> Result<Want, Mismatch> {
    expect(subject.is_available(value), "a value that exists before the loop")?;
    Ok(Want::Is(subject.function()[value].ty))
}

fn part_type(plan: &Plan, whole: Node, index: usize) -> Option<Type> {
    let handed_out = |region, skipped: usize| Some(plan[*plan[plan.terminator(region)].args.get(skipped + index)?].ty);
    match &plan[whole].kind {
        Kind::Loop(region) => handed_out(*region, 1),
        Kind::Selection(_, region) => handed_out(*region, 0),
        Kind::LoadGroup(_, group) => (index < group.members.len()).then_some(plan[whole].ty),
        Kind::Scan(_) | Kind::Compose(..) | Kind::Carryless(_) | Kind::Reduce(Fold::Moment) => {
            (index == 1).then_some(plan[whole].ty)
        }
        Kind::Reduce(Fold::Bounded(_)) => (index == 1).then_some(Type::BOOL),
        _ => None,
    }
}
