//! Uses of a running sum that can do without its partial values.

use super::serves_only;
use crate::ir::{BinOp, Emit, IntPred, Op, Sign, Type};
use crate::plan::{Cause, Feature, Fold, Kind, Mapping, Node, Plan};
use crate::vectorize::context::Context;

const SUM: Kind = Kind::Scan(Op::Binary(BinOp::Add));

/// Replaces a test of each partial sum for overflow by a bound on what each lane has added.
pub fn bound_checked_sum(plan: &mut Plan, _: &Context, scan: Node) -> Option<()> {
    let guards = plan.find(|kind| matches!(kind, Kind::Guard(_)));
    let guard = guards
        .into_iter()
        .find(|&guard| plan[scan].kind == SUM && plan.inputs(plan.condition(guard)).contains(&scan))?;
    serves_only(plan, scan, guard).then_some(())?;
    let mut conditions = plan.conjuncts(plan.condition(guard), true);
    let (overflows, value) = conditions.pop()?;
    // Where the guard fails, its other conditions hold.
    let mut known: Mapping = conditions.into_iter().map(|(condition, value)| (condition, plan.truth(value))).collect();
    let term = plan.substitute(plan.term(scan), &mut known);
    let sign = overflow_test(plan, scan, term, overflows, value)?;

    plan.recipes[scan].kind = Kind::Reduce(Fold::Bounded(sign));
    let may_overflow = plan.float(Kind::Part(1), Type::BOOL, &[scan]);
    plan.set_operand(guard, 0, may_overflow);
    plan.recipes[guard].kind = Kind::Guard(Cause::Rare);
    plan.features.insert(Feature::CheckedSum);
    Some(())
}

/// The signedness for which `condition` having `value` means that `scan + term` overflows.
fn overflow_test(plan: &mut Plan, scan: Node, term: Node, condition: Node, value: bool) -> Option<Sign> {
    let is_pair = |a, b| (a, b) == (scan, term) || (a, b) == (term, scan);
    if let (&Op::Overflow(BinOp::Add, sign), &[a, b]) = plan.op(condition)? {
        return (value && is_pair(a, b)).then_some(sign);
    }
    let (less, greater) = match plan.comparison(condition, value)? {
        (IntPred::Ult, a, b) | (IntPred::Ugt, b, a) => (a, b),
        _ => return None,
    };
    let is_sum = match plan.op(less) {
        Some((Op::Binary(BinOp::Add), &[a, b])) => is_pair(a, b),
        _ => plan[less].kind == Kind::Part(1) && plan.operand(less) == scan,
    };
    let is_room = matches!(plan.op(less), Some((Op::Binary(BinOp::Xor), &[a, ones])) if plan.is_true(ones) && is_pair(a, greater));
    (is_room || is_sum && (greater == scan || greater == term)).then_some(Sign::Unsigned)
}

/// The sum of all partial sums of `x` is `n * total - sum(k * x) - sum(x)`.
pub fn sum_of_sums(plan: &mut Plan, cx: &Context, low: Node) -> Option<()> {
    let ([start, x], ty) = (plan.args(low), plan[low].ty);
    let is_outer = |high: &Node| {
        *high != low
            && plan[*high].ty == ty
            && plan.is_only_final(*high)
            && plan.inputs(plan.term(*high)).contains(&low)
    };
    let high = plan.find(|kind| *kind == SUM).into_iter().find(is_outer)?;
    (plan[low].kind == SUM && serves_only(plan, low, high)).then_some(())?;
    let (inclusive, sum) = (plan.float(Kind::Part(1), ty, &[low]), plan.add(low, x));
    let term = plan.with(plan.term(high), inclusive, sum);
    let factor = cx.coefficient(plan, term, low)?;
    let (factor, zero) = (plan.emit(Op::Const(factor), ty, &[]), plan.int(ty, 0));
    let rest = plan.with(term, low, zero);
    plan.set_operand(high, 1, rest);
    plan.recipes[low].kind = Kind::Reduce(Fold::Moment);

    let [total, moment, others] = [low, inclusive, high].map(|node| plan.float(Kind::Final, ty, &[node]));
    let done = plan.float(Kind::Done, plan.count_type(), &[]);
    let added = plan.sub(total, start);
    let partials = plan.stepped(zero, total, done);
    let partials = [moment, added].into_iter().fold(partials, |value, part| plan.sub(value, part));
    let scaled = plan.mul(partials, factor);
    let result = plan.add(others, scaled);
    plan.replace(others, result);
    plan.features.insert(Feature::Checksum);
    Some(())
}
