//! Turns guards on inductions into caps on the iteration count, so that they cost nothing in the loop.
//!
//! A count here is of the iterations, from the first, in which something certainly holds. It may be
//! too low, which only makes the scalar loop do more.

use crate::ir::{BinOp, Emit, Int, IntPred, Intrinsic, Op, Sign};
use crate::plan::{Cause, Feature, Kind, Limit, Mapping, Node, Plan, Region};
use crate::vectorize::{Reason, Refusal, context::Context};

pub fn cap_guards(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    // An index that starts again gets past its bounds check again, so the check's cap does not last.
    let rare = plan.find(|kind| *kind == Kind::Guard(Cause::Rare));
    let restarts = plan.features.contains(&Feature::HiddenInduction)
        && rare.iter().any(|&guard| plan.inputs(plan[guard].args[0]).is_empty());
    for guard in plan[Region::BODY].nodes.clone() {
        let Kind::Guard(cause) = plan[guard].kind else { continue };
        let [fails] = plan.args(guard);
        let fails = for_any_small_index(plan, cx, fails).filter(|_| cause == Cause::Panic).unwrap_or(fails);
        plan.origin = plan[guard].origin;
        if plan.is_true(fails) {
            return Err(Reason::TooShort.at(plan.origin));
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
    if let Some(finish) = plan.finish().filter(|&finish| plan.is_zero(plan[finish].args[0])) {
        plan.erase(finish);
    }
    Ok(())
}

/// The bounds check of an index into a small table, for the largest index that there can be.
fn for_any_small_index(plan: &mut Plan, cx: &mut Context, fails: Node) -> Option<Node> {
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
        count = one_more(plan, count);
        let (last, has_run) = (plan.sub(done, one), plan.icmp_imm(IntPred::Ne, done, 0));
        let left = plan.at_iteration(fails, Region::BODY, last, &mut Mapping::default());
        let left = plan.and_then(has_run, left);
        let finished = plan.or_else(plan[finish].args[0], left);
        plan.set_operand(finish, 0, finished);
    }
    plan.features.extend(cause.feature());
    let limit = match cause {
        Cause::Latch | Cause::Exit => Limit::End,
        Cause::Panic => Limit::Check,
        Cause::Rare | Cause::Detour => Limit::Pause,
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
    let mut motion = |node: Node| {
        let (start, step) = plan.as_induction(node, region)?;
        Some((plan.resize(start, plan[start].ty.bits(), Sign::Unsigned), plan.small(step)?))
    };
    let (mut low, mut high) = (motion(a)?, motion(b)?);
    let mut closing = Int::new(plan[a].ty.bits(), i128::from(low.1) - i128::from(high.1)).to_i64()?;
    let is_reversed = if pred == IntPred::Ne {
        closing < 0
    } else {
        matches!(pred, IntPred::Ugt | IntPred::Uge | IntPred::Sgt | IntPred::Sge)
    };
    if is_reversed {
        (low, high, closing) = (high, low, closing.checked_neg()?);
    }
    let gap = plan.sub(high.0, low.0);
    let Some(sign) = pred.sign() else {
        if closing == 0 || pred == IntPred::Eq {
            let (holds, once) = (plan.icmp(pred, low.0, high.0), plan.int_like(all, 1));
            return Some(plan.select(holds, if closing == 0 { all } else { once }, none));
        }
        let steps = (closing > 0).then(|| plan.binary_imm(BinOp::UDiv, gap, closing))?;
        return Some(as_count(plan, steps));
    };

    (i128::from(closing) == i128::from(low.1) - i128::from(high.1)).then_some(())?;
    let pred = if is_reversed { pred.swapped() } else { pred };
    let mut counts = Vec::new();
    if closing > 0 {
        let room = plan.binary_imm(BinOp::Sub, gap, u8::from(pred == IntPred::less(sign)));
        counts.push(steps_within(plan, room, closing.unsigned_abs()));
    }
    // Moving towards the other operand, neither can wrap first.
    for (start, stride) in
        [Some(low).filter(|low| low.1 < 0), Some(high).filter(|high| high.1 > 0)].into_iter().flatten()
    {
        counts.push(steps_before_wrap(plan, start, stride, sign));
    }
    let count = counts.into_iter().fold(all, |a, b| plan.intrinsic(Intrinsic::UMin, &[a, b]));
    let holds = plan.icmp(pred, low.0, high.0);
    Some(plan.select(holds, count, none))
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

/// The iterations in which a value that moves by `stride` has moved by at most `room`.
pub fn steps_within(plan: &mut Plan, room: Node, stride: u64) -> Node {
    let steps = plan.binary_imm(BinOp::UDiv, room, stride);
    let steps = as_count(plan, steps);
    one_more(plan, steps)
}

/// The largest count wraps to 0 at run time, which is too low, and cheaper than saturating.
fn one_more(plan: &mut Plan, count: Node) -> Node {
    if plan.is_true(count) { count } else { plan.advance_imm(count, 1) }
}

pub fn steps_before_wrap(plan: &mut Plan, start: Node, stride: i64, sign: Sign) -> Node {
    let bits = plan[start].ty.bits();
    let end = if stride > 0 { Int::max_value(bits, sign) } else { Int::min_value(bits, sign) };
    let end = plan.int_like(start, end.value(sign));
    let room = if stride > 0 { plan.sub(end, start) } else { plan.sub(start, end) };
    // Here the largest count is a common one.
    if bits >= plan.count_type().bits() {
        let steps = plan.binary_imm(BinOp::UDiv, room, stride.unsigned_abs());
        return as_count(plan, steps);
    }
    steps_within(plan, room, stride.unsigned_abs())
}

/// An unsigned number of any width as a count, or the largest count.
pub fn as_count(plan: &mut Plan, mut number: Node) -> Node {
    let bits = plan.count_type().bits();
    if plan[number].ty.bits() > bits {
        let largest = plan.int_like(number, Int::max_value(bits, Sign::Unsigned).value(Sign::Unsigned));
        number = plan.intrinsic(Intrinsic::UMin, &[number, largest]);
    }
    plan.resize(number, bits, Sign::Unsigned)
}
