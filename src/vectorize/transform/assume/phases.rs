//! Iterators that are in one state for many steps: which half of a `chain` runs, or which row of a `flat_map`.

use super::{caps::count_while, choices::Assumption, inductions};
use crate::ir::{BinOp, CastOp, Emit, IntPred, Op, Type};
use crate::plan::{Cause, Feature, Kind, Limit, Mapping, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use itertools::Itertools;

const MAX_TESTS: usize = 8;
/// The most recipes on the ways from a phi to its next value, counting shared ones once for each way.
const MAX_VISITS: u32 = 64;

fn addresses(plan: &Plan) -> Vec<Node> {
    plan.find(|kind| kind.access().is_some()).into_iter().map(|access| plan.address(access)).collect()
}

/// Assumes that the tests by which some cursors take turns keep their answers. Each cursor then moves or stands still,
/// and one plan serves all turns. Returns whether it did.
pub fn settle_phase(plan: &mut Plan) -> bool {
    let mut phis = plan.phis().into_iter().filter(|&phi| !plan[phi].ty.is_float()).collect_vec();
    while let Some(place) =
        phis.iter().position(|&phi| plan.inputs(plan.next(phi)).iter().any(|input| !phis.contains(input)))
    {
        phis.remove(place);
    }
    let used = plan.expression(&addresses(plan));
    let has_cursors = phis.iter().filter(|phi| used.contains(phi)).count() > 1;
    has_cursors.then(|| in_phase(plan.clone(), &phis)).flatten().map(|settled| *plan = settled).is_some()
}

fn in_phase(mut plan: Plan, phis: &[Node]) -> Option<Plan> {
    // The fields of a half that is over may be undefined.
    for &phi in phis {
        let start = plan.freeze(plan.start(phi));
        plan.set_operand(phi, 0, start);
    }
    let nexts = phis.iter().map(|&phi| plan.next(phi)).collect_vec();
    let is_test = |&node: &Node| {
        let is_formula = plan.op(node).is_some_and(|(_, args)| args.iter().all(|&arg| plan[arg].ty == Type::BOOL));
        plan[node].ty == Type::BOOL && !plan.is_invariant(node) && !is_formula
    };
    let tests = plan.expression(&nexts).into_iter().filter(is_test).collect_vec();
    (1..=MAX_TESTS).contains(&tests.len()).then_some(())?;
    let (zero, mut first) = (plan.int(Type::I32, 0), phis.iter().map(|&phi| (phi, plan.start(phi))).collect());
    let answers: Mapping =
        tests.iter().map(|&test| (test, plan.at_iteration(test, Region::BODY, zero, &mut first))).collect();

    let mut closed = Mapping::default();
    for (&phi, &next) in phis.iter().zip(&nexts) {
        let (next, start, mut strides) = (plan.substitute(next, &mut answers.clone()), plan.start(phi), Vec::new());
        let moves = movement(&mut plan, phi, next, 0, &mut strides, &mut { MAX_VISITS })?;
        let stride = strides.into_iter().filter(|&stride| stride != 0).dedup().at_most_one().ok()?.unwrap_or(0);
        let [still, moving] = [0, stride].map(|step| plan.int(plan[phi].ty.as_int(), step));
        let step = plan.select(moves, moving, still);
        // A way that sets the phi is a standstill from its second time on.
        let (second, expected) = (plan.with(next, phi, start), plan.advance(start, step));
        let is_settled = plan.icmp(IntPred::Eq, second, expected);
        plan.require(is_settled, Retry::Later);
        closed.insert(phi, plan.induction(Region::BODY, start, step));
    }
    for &test in &tests {
        let mut known: Mapping =
            answers.clone().into_iter().filter(|&(other, _)| other != test).chain(closed.clone()).collect();
        let moving = plan.substitute(test, &mut known);
        let [while_true, while_false] = [true, false].map(|value| count_while(&mut plan, moving, value, Region::BODY));
        let count = plan.select(answers[&test], while_true?, while_false?);
        plan.cap(count, Limit::Pause);
    }

    let accesses = plan.find(|kind| kind.access().is_some());
    let is_moved = |&access: &Node| plan.inputs(plan.address(access)).iter().any(|input| phis.contains(input));
    let moved = accesses.into_iter().filter(is_moved).collect_vec();
    plan.substitute_all(closed.into_iter().chain(answers).collect());
    phis.iter().for_each(|&phi| plan.erase(phi));
    plan.rewrite(choice_of_inductions);
    for access in moved {
        let (start, step) = plan.as_induction(plan.address(access), Region::BODY)?;
        let stride = plan.small(step).or_else(|| only_stride(&plan, step))?;
        let (stride, idles) = (plan.int_like(step, stride), plan.not(plan.mask(access)?));
        let is_right = plan.icmp(IntPred::Eq, step, stride);
        let is_right = if plan.is_invariant(idles) { plan.or_else(idles, is_right) } else { is_right };
        plan.require(is_right, Retry::Later);
        let address = plan.induction(Region::BODY, start, stride);
        plan.set_operand(access, 0, address);
    }
    plan.features.insert(Feature::HiddenInduction);
    Some(plan)
}

/// The invariant condition under which `node` plus `offset` is the phi moved by something. Notes each such stride.
fn movement(
    plan: &mut Plan,
    phi: Node,
    node: Node,
    offset: i64,
    strides: &mut Vec<i64>,
    visits: &mut u32,
) -> Option<Node> {
    *visits = visits.checked_sub(1)?;
    if node == phi || plan.is_invariant(node) {
        strides.extend((node == phi).then_some(offset));
        return Some(plan.truth(node == phi && offset != 0));
    }
    let (condition, ways) = match plan.op(node)? {
        (Op::Select, &[condition, a, b]) if plan.is_invariant(condition) => (condition, [(a, 0), (b, 0)]),
        (op @ (Op::Binary(BinOp::Add) | Op::Index(_)), &[a, b]) => {
            let scale = if let Op::Index(scale) = op { *scale } else { 1 };
            let (own, amount) = if plan.is_invariant(a) && *op == Op::Binary(BinOp::Add) { (b, a) } else { (a, b) };
            let (condition, amounts) = two_values(plan, amount).filter(|_| plan.is_invariant(amount))?;
            (condition, [(own, amounts[0].checked_mul(scale)?), (own, amounts[1].checked_mul(scale)?)])
        }
        _ => return None,
    };
    let [a, b] = ways.map(|(way, more)| movement(plan, phi, way, offset.checked_add(more)?, strides, visits));
    Some(plan.select(condition, a?, b?))
}

/// An amount as a choice between two constants.
fn two_values(plan: &mut Plan, amount: Node) -> Option<(Node, [i64; 2])> {
    match plan.op(amount)? {
        (Op::Const(int), _) => int.to_i64().map(|value| (plan.truth(true), [value; 2])),
        (Op::Cast(CastOp::ZExt), &[flag]) if plan[flag].ty == Type::BOOL => Some((flag, [1, 0])),
        (Op::Select, &[condition, a, b]) => Some((condition, [plan.small(a)?, plan.small(b)?])),
        (Op::Binary(BinOp::Mul), &[inner, factor]) => {
            let ((condition, [a, b]), factor) = (two_values(plan, inner)?, plan.small(factor)?);
            Some((condition, [a.checked_mul(factor)?, b.checked_mul(factor)?]))
        }
        _ => None,
    }
}

fn choice_of_inductions(plan: &mut Plan, node: Node) -> Option<Node> {
    let (Op::Select, &[condition, a, b]) = plan.op(node)? else { return None };
    (plan.is_invariant(condition) && !plan.is_invariant(node) && plan[node].ty != Type::BOOL).then_some(())?;
    let (a, b) = (plan.as_induction(a, Region::BODY)?, plan.as_induction(b, Region::BODY)?);
    let (start, step) = (plan.select(condition, a.0, b.0), plan.select(condition, a.1, b.1));
    Some(plan.induction(Region::BODY, start, step))
}

/// The largest value in a tree of choices between constants, which is the stride of the cursor whose turn it is.
fn only_stride(plan: &Plan, step: Node) -> Option<i64> {
    match plan.op(step)? {
        (Op::Select, &[_, a, b]) => {
            [only_stride(plan, a)?, only_stride(plan, b)?].into_iter().max_by_key(|stride| stride.unsigned_abs())
        }
        (Op::Binary(BinOp::Mul), &[a, b]) => only_stride(plan, a)?.checked_mul(plan.small(b)?),
        _ => plan.small(step),
    }
}

/// Assumes that a cursor does not reach the end of its row, where it and the end are set anew. Returns whether it did.
pub fn settle_refill(plan: &mut Plan, cx: &Context) -> bool {
    let (used, phis) = (plan.expression(&addresses(plan)), plan.phis());
    let cursors = phis.iter().copied().filter(|phi| used.contains(phi)).collect_vec();
    let settled = |phi: Node| {
        let conditions = plan.expression(&[plan.next(phi)]).into_iter().filter_map(|node| match plan.op(node)? {
            (Op::Select, &[condition, ..]) if plan[node].ty != Type::BOOL => Some(condition),
            _ => None,
        });
        let is_own = |&condition: &Node| {
            let inputs = plan.inputs(condition);
            inputs.contains(&phi) && inputs.iter().all(|input| phis.contains(input))
        };
        conditions
            .filter(is_own)
            .unique()
            .take(MAX_TESTS)
            .cartesian_product([false, true])
            .find_map(|(choice, value)| within_row(plan, cx, phi, choice, value))
    };
    cursors.into_iter().find_map(settled).map(|settled| *plan = settled).is_some()
}

fn within_row(plan: &Plan, cx: &Context, phi: Node, choice: Node, value: bool) -> Option<Plan> {
    let tests = plan.conjuncts(choice, value);
    tests
        .iter()
        .all(|&(test, value)| plan.comparison(test, value).is_some_and(|(pred, ..)| pred != IntPred::Eq))
        .then_some(())?;
    let mut trial = plan.clone();
    for (test, value) in tests {
        let fails = if value { trial.not(test) } else { test };
        Assumption { choice: test, value: trial.truth(value), fails, premise: None }.make(&mut trial, Cause::Rare);
    }
    let guards = trial.find(|kind| *kind == Kind::Guard(Cause::Rare));
    let counter = if plan[phi].ty.is_ptr() { inductions::as_offset(&mut trial, phi)? } else { phi };
    inductions::step_of(&mut trial, cx, counter).filter(|&step| trial.small(step).is_some_and(|step| step != 0))?;
    while inductions::recognize(&mut trial, cx) {}
    let mut added = guards.into_iter().filter(|&guard| !plan.recipes.is_valid(guard));
    added.all(|guard| trial.inputs(trial.condition(guard)).is_empty()).then_some(trial)
}
