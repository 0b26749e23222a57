//! Turns guards on inductions into caps on the iteration count, so that they cost nothing in the loop.
//!
//! A count here is of the iterations, from the first, in which something certainly holds. It may be
//! too low, which only makes the scalar loop do more.

use crate::analysis::scev::{Lasting, Line};
use crate::ir::{BinOp, Emit, Int, IntPred, Intrinsic, Op, Sign};
use crate::plan::{Cause, Feature, Kind, Limit, Mapping, Node, Plan, Region};
use crate::vectorize::{Reason, Refusal, context::Context};

pub fn cap_guards(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    // An index that starts again gets past its bounds check again, so the check's cap does not last.
    let rare = plan.find(|kind| *kind == Kind::Guard(Cause::Rare));
    let restarts = rare.iter().any(|&guard| plan.inputs(plan.condition(guard)).is_empty());
    for guard in plan[Region::BODY].nodes.clone() {
        let Kind::Guard(cause) = plan[guard].kind else { continue };
        let [fails] = plan.args(guard);
        let fails = match cause {
            Cause::Panic => for_any_small_index(plan, cx, fails).unwrap_or(fails),
            Cause::Rare => on_data_alone(plan, guard).unwrap_or(fails),
            _ => fails,
        };
        if plan.is_true(fails) {
            return Err(Reason::TooShort.at(plan[guard].origin));
        } else if plan.is_invariant(fails) {
            let passes = plan.not(fails);
            plan.require(passes, cause.retry());
        } else if let Some(count) = passing_count(plan, fails, cause) {
            cap(plan, count, fails, if restarts && cause == Cause::Panic { Cause::Rare } else { cause });
        } else {
            if cause == Cause::Latch {
                plan.recipes[guard].kind = Kind::Guard(Cause::Exit);
            }
            continue;
        }
        plan.erase(guard);
    }
    if let Some(finish) = plan.finish().filter(|&finish| plan.is_zero(plan.condition(finish))) {
        plan.erase(finish);
    }
    Ok(())
}

/// Takes out of a guard on data the conditions that hold until a cursor nears its end, and gives what is left.
fn on_data_alone(plan: &mut Plan, guard: Node) -> Option<Node> {
    use IntPred::*;
    let rises = |node: Node| plan[node].kind == Kind::Induction(Region::BODY) && plan.small(plan.step(node)) > Some(0);
    let is_usual = |&(test, value): &(Node, bool)| match plan.comparison(test, value) {
        Some((Ult | Slt | Ule | Sle | Ne, cursor, end) | (Ugt | Sgt | Uge | Sge, end, cursor)) => {
            rises(cursor) && plan.is_invariant(end)
        }
        _ => false,
    };
    let (usual, rest): (Vec<_>, Vec<_>) = plan.conjuncts(plan.condition(guard), true).into_iter().partition(is_usual);
    (!usual.is_empty() && rest.iter().any(|&(test, _)| !plan.inputs(test).is_empty())).then_some(())?;
    let fails = rest.into_iter().fold(plan.truth(true), |all, (test, value)| {
        let test = if value { test } else { plan.not(test) };
        plan.and_then(all, test)
    });
    // What was left out may have kept the rest from being poison.
    let fails = plan.freeze(fails);
    plan.set_operand(guard, 0, fails);
    Some(fails)
}

/// The bounds check of an index into a small table, for the largest index that there can be.
fn for_any_small_index(plan: &mut Plan, cx: &Context, fails: Node) -> Option<Node> {
    let (pred, index, length) = match plan.comparison(fails, true)? {
        (pred @ (IntPred::Uge | IntPred::Ugt), index, length) => (pred, index, length),
        (pred @ (IntPred::Ule | IntPred::Ult), length, index) => (pred.swapped(), index, length),
        _ => return None,
    };
    (plan.is_invariant(length) && plan.as_constant(length).is_none() && plan[index].ty.is_int()).then_some(())?;
    let largest = Some(cx.range(plan, index, Sign::Unsigned).1).filter(|&largest| largest < 255)?;
    let largest = plan.int_like(index, largest);
    Some(plan.icmp(pred, largest, length))
}

fn cap(plan: &mut Plan, mut count: Node, fails: Node, cause: Cause) {
    // The latch's test comes after all the work of its iteration, so the fast path may do that too, and leave.
    if let Some(finish) = plan.finish().filter(|_| cause == Cause::Latch) {
        let (one, done) = (plan.int_like(count, 1), plan.float(Kind::Done, plan.count_type(), &[]));
        count = plan.one_more(count);
        let (last, has_run) = (plan.sub(done, one), plan.icmp_imm(IntPred::Ne, done, 0));
        let left = plan.at_iteration(fails, Region::BODY, last, &mut Mapping::default());
        let left = plan.and_then(has_run, left);
        let finished = plan.or_else(plan.condition(finish), left);
        plan.set_operand(finish, 0, finished);
    }
    plan.features.extend(cause.feature());
    let limit = match cause {
        Cause::Latch | Cause::Exit => Limit::End,
        Cause::Panic => Limit::Panic,
        Cause::Rare | Cause::Detour => Limit::Rare,
    };
    plan.cap(count, limit);
}

/// A guard passes as long as any one of the conditions for its failure is false.
fn passing_count(plan: &mut Plan, fails: Node, cause: Cause) -> Option<Node> {
    let conditions = plan.conjuncts(fails, true);
    let counts: Vec<_> =
        conditions.iter().filter_map(|&(part, value)| count_while(plan, part, !value, Region::BODY)).collect();
    if counts.len() < conditions.len() {
        // Ignoring a condition makes the guard fail more often. That is harmless for a bounds check, which
        // fails only when an index is out of range, whether it is used or not.
        let is_bounds_check = |&(part, value): &(Node, bool)| {
            !plan.is_invariant(part) && count_while(plan, part, !value, Region::BODY).is_some()
        };
        (matches!(cause, Cause::Panic | Cause::Rare) && conditions.last().is_some_and(is_bounds_check)).then_some(())?;
        plan.features.insert(Feature::ConditionalCheck);
    }
    counts.into_iter().reduce(|a, b| plan.intrinsic(Intrinsic::UMax, &[a, b]))
}

/// For how many iterations of `region` the condition has `value`.
pub fn count_while(plan: &mut Plan, condition: Node, value: bool, region: Region) -> Option<Node> {
    let [none, all] = [0, -1].map(|count| plan.int(plan.count_type(), count));
    if plan.is_outside(condition, region) {
        return Some(if value { plan.select(condition, all, none) } else { plan.select(condition, none, all) });
    }
    let (pred, a, b) = comparison(plan, condition, value)?;
    // A cursor that moves or stands still is counted for each case.
    let choice = |&node: &Node| match plan
        .op(*plan[node].args.get(1).filter(|_| plan[node].kind == Kind::Induction(region))?)?
    {
        (Op::Select, &[moves, a, b]) if plan.small(a).and(plan.small(b)).is_some() => Some(moves),
        _ => None,
    };
    if let Some(moves) = [a, b].iter().find_map(choice) {
        let [if_true, if_false] = [true, false].map(|case| {
            let case = plan.truth(case);
            let condition = plan.with(condition, moves, case);
            count_while(plan, condition, value, region)
        });
        return Some(plan.select(moves, if_true?, if_false?));
    }
    let mut line = |node: Node| {
        let (start, step) = plan.as_induction(node, region)?;
        Some(Line { start: plan.resize(start, plan[start].ty.bits(), Sign::Unsigned), stride: plan.small(step)? })
    };
    let (a, b) = (line(a)?, line(b)?);
    plan.steps_while(pred, a, b)
}

/// As `Plan::comparison`, and also sees a test for overflow with a constant as the comparison that it is.
fn comparison(plan: &mut Plan, condition: Node, value: bool) -> Option<(IntPred, Node, Node)> {
    if let Some(inner) = plan.negated(condition) {
        return comparison(plan, inner, !value);
    }
    let (&Op::Overflow(op @ (BinOp::Add | BinOp::Sub), sign), &[a, b]) = plan.op(condition)? else {
        return plan.comparison(condition, value);
    };
    let amount = plan.as_constant(b)?.value(sign);
    let amount = if op == BinOp::Add { amount } else { -amount };
    let (bits, less) = (plan[a].ty.bits(), IntPred::less(sign));
    let (overflows, end) = if amount > 0.into() {
        (less.swapped(), Int::max_value(bits, sign))
    } else {
        (less, Int::min_value(bits, sign))
    };
    let limit = plan.int_like(a, end.value(sign) - amount);
    Some((if value { overflows } else { overflows.inverse() }, a, limit))
}
