//! Restates a phi so that its cycle becomes one of the kinds that compose.

use super::cycle::{Cycle, detour_if};
use super::update;
use crate::ir::{BinOp, CastOp, Emit, Flags, FloatPred, Int, IntPred, Intrinsic, Op, Sign, Type};
use crate::plan::{Cause, Feature, Kind, Limit, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use crate::vectorize::evolution::{contains, whole_range};
use crate::vectorize::transform::{assume::Assumption, narrow::low_bits};

/// Every integer up to twice this is a `float`.
const EXACT_FLOATS: i64 = 1 << 23;

/// A phi that is cut to its low bits in each step, or saturates at their maximum, only needs those bits.
pub fn as_narrower(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    let (op, &[inner, mask]) = plan.op(next).map(|(op, args)| (op.clone(), args))? else { return None };
    let bits = [8, 16, 32].into_iter().find(|&bits| bits < ty.bits() && plan.small(mask) == Some((1 << bits) - 1))?;
    let mut trial = plan.clone();
    let narrow_start = trial.resize(start, bits, Sign::Unsigned);
    let narrow = trial.insert_before(phi, Kind::Phi, Type::int(bits), &[narrow_start, narrow_start]);
    let wide = trial.resize(narrow, ty.bits(), Sign::Unsigned);
    let narrow_next = match op {
        Op::Binary(BinOp::And) => {
            let inner = trial.with(inner, phi, wide);
            low_bits(&mut trial, cx, inner, bits)?
        }
        Op::Intrinsic(Intrinsic::UMin) => {
            let (Op::Binary(BinOp::Add), &[a, b]) = plan.op(inner)? else { return None };
            let term = [(a, b), (b, a)].into_iter().find(|pair| pair.0 == phi)?.1;
            (cx.range(plan, term, Sign::Unsigned).1 >> bits == 0).then_some(())?;
            let term = trial.with(term, phi, wide);
            let term = trial.resize(term, bits, Sign::Unsigned);
            trial.intrinsic(Intrinsic::UAddSat, &[narrow, term])
        }
        _ => return None,
    };
    *plan = trial;
    let fits = plan.icmp(IntPred::Ule, start, mask);
    plan.require(fits, Retry::Later);
    plan.set_operand(narrow, 1, narrow_next);
    let wide_next = plan.resize(narrow_next, ty.bits(), Sign::Unsigned);
    plan.substitute_all([(next, wide_next), (phi, wide)].into_iter().collect());
    plan.erase(phi);
    Some(())
}

/// Subtracting terms down to 0 is subtracting their saturated sum.
pub fn as_drain(plan: &mut Plan, _: &Context, phi: Node) -> Option<()> {
    let ([start], update) = (plan.args(phi), update(plan, phi));
    let (Op::Intrinsic(Intrinsic::USubSat), &[left, term]) = plan.op(update.value)? else { return None };
    (left == phi && !plan.slice(&[update.hit]).contains(&phi)).then_some(())?;
    let zero = plan.int_like(phi, 0);
    let term = plan.select(update.hit, term, zero);
    let taken = plan.insert_before(phi, Kind::Phi, plan[phi].ty, &[zero, zero]);
    let (more, left) =
        (plan.intrinsic(Intrinsic::UAddSat, &[taken, term]), plan.intrinsic(Intrinsic::USubSat, &[start, taken]));
    plan.set_operand(taken, 1, more);
    plan.replace_and_erase(phi, left);
    Some(())
}

/// Subtracting a constant from a sum that has reached it takes the remainder, as long as both parts are below it.
pub fn as_remainder(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let (cycle, reduced) = (Cycle::of_phi(plan, phi)?, update(plan, phi).value);
    let (sum, modulus, sign) = match plan.op(reduced)? {
        (Op::Intrinsic(Intrinsic::UMin), &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(sum, less)| {
            let (Op::Binary(BinOp::Add), &[same, amount]) = plan.op(less)? else { return None };
            (same == sum).then_some((sum, plan.small(amount)?.checked_neg()?, Sign::Unsigned))
        })?,
        _ => cycle.steps.iter().find_map(|&test| excess_test(plan, test, reduced))?,
    };
    let (Op::Binary(BinOp::Add), &[a, b]) = plan.op(sum)? else { return None };
    let term = [(a, b), (b, a)].into_iter().find(|&(own, term)| own == phi && !cycle.contains(term))?.1;
    let bits = plan[phi].ty.bits();
    (bits <= 64 && modulus > 2 && 2 * i128::from(modulus - 1) <= whole_range(bits, sign).1).then_some(())?;
    // A counter that wraps is an induction between its restarts.
    (!plan.is_invariant(term)).then_some(())?;

    let (is_reduced, highest) =
        (plan.icmp_imm(IntPred::Ult, plan.start(phi), modulus), plan.int_like(phi, modulus - 1));
    plan.require(is_reduced, Retry::Later);
    let mut small = term;
    if cx.range(plan, term, Sign::Unsigned).1 >= modulus.into() {
        let (is_large, is_added) = (plan.icmp(IntPred::Ugt, term, highest), update(plan, phi).hit);
        let fails = if cycle.contains(is_added) { is_large } else { plan.and_then(is_added, is_large) };
        detour_if(plan, fails);
        small = plan.intrinsic(Intrinsic::UMin, &[term, highest]);
    }
    let total = plan.add(phi, small);
    let rest = plan.binary_imm(BinOp::URem, total, modulus);
    // Where the sum is not chosen, the term may be large.
    let next = plan.with(plan.next(phi), reduced, rest);
    plan.replace(plan.next(phi), next);
    Some(())
}

/// The sum, the modulus and the signedness, if `reduced` is the sum less the modulus just where `test` finds it reached.
fn excess_test(plan: &mut Plan, test: Node, reduced: Node) -> Option<(Node, i64, Sign)> {
    let (&Op::ICmp(pred), &[sum, limit]) = plan.op(test)? else { return None };
    let (sign, limit) = (pred.sign()?, plan.small(limit)?);
    let is_reached = pred == IntPred::less(sign).swapped();
    let modulus = (is_reached || pred == IntPred::less(sign)).then_some(limit.checked_add(is_reached.into())?)?;
    let [above, below] = [is_reached, !is_reached].map(|value| {
        let value = plan.truth(value);
        plan.with(reduced, test, value)
    });
    (below == sum && above == plan.binary_imm(BinOp::Sub, sum, modulus)).then_some((sum, modulus, sign))
}

/// A recurrence that has been restated may show its range, which settles checks of its arithmetic and the
/// default of a `switch` on it.
pub fn drop_settled_checks(plan: &mut Plan, cx: &Context) {
    for guard in plan.find(|kind| *kind == Kind::Guard(Cause::Panic)) {
        let is_impossible = |(test, value): (Node, bool)| {
            let (sign, result) = match (plan.op(test), plan.comparison(test, value)) {
                (Some((&Op::Overflow(op, sign), &[a, b])), _) if value => (sign, (op, a, b)),
                (_, Some((IntPred::Ult, sum, part) | (IntPred::Ugt, part, sum))) => match plan.op(sum) {
                    Some((Op::Binary(BinOp::Add), &[a, b])) if part == a || part == b => {
                        (Sign::Unsigned, (BinOp::Add, a, b))
                    }
                    _ => return false,
                },
                _ => return false,
            };
            let (bits, (op, a, b)) = (plan[result.1].ty.bits(), result);
            let [(a, b), (c, d)] = [a, b].map(|value| cx.range(plan, value, sign));
            let exact = if op == BinOp::Add {
                i128::checked_add
            } else if op == BinOp::Sub {
                i128::checked_sub
            } else {
                i128::checked_mul
            };
            let fits = |(x, y)| exact(x, y).is_some_and(|value| contains(whole_range(bits, sign), (value, value)));
            bits <= 64 && itertools::iproduct!([a, b], [c, d]).all(fits)
        };
        let fails = plan.condition(guard);
        let never_fails = plan.implies_any(fails, &[]) || plan.conjuncts(fails, true).into_iter().any(is_impossible);
        if never_fails && !plan.inputs(fails).is_empty() {
            plan.erase(guard);
        }
    }
}

/// Signed saturation does not compose exactly. But a wide sum seldom gets there, so it is taken for a checked one.
pub fn as_unsaturated(plan: &mut Plan, _: &Context, phi: Node) -> Option<()> {
    let next = plan.next(phi);
    let (Op::Intrinsic(Intrinsic::SAddSat), &[a, b]) = plan.op(next)? else { return None };
    ((a == phi || b == phi) && plan[phi].ty.bits() >= 32).then_some(())?;
    let fails = plan.emit(Op::Overflow(BinOp::Add, Sign::Signed), Type::BOOL, &[a, b]);
    Assumption { choice: next, value: plan.add(a, b), fails, premise: None }.make(plan, Cause::Rare);
    plan.features.insert(Feature::SaturatingSum);
    Some(())
}

/// A counter that starts again, such as a column or a run's length, is the distance to the last iteration that reset it.
pub fn as_distance(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    let (Op::Select, &[condition, a, b]) = plan.op(next).filter(|_| ty.is_int())? else { return None };
    let (restart, stepped) = if plan.is_invariant(a) { (a, b) } else { (b, a) };
    let (Op::Binary(BinOp::Add), &[counter, step]) = plan.op(stepped)? else { return None };
    let is_free = !plan.slice(&[condition]).contains(&phi);
    (counter == phi && plan.is_invariant(restart) && plan.is_invariant(step) && is_free).then_some(())?;

    let resets = if restart == a { condition } else { plan.not(condition) };
    let (counter, most) = cx.env.options.counter();
    let [zero, one] = [0, 1].map(|value| plan.int(counter, value));
    let [before, after] = [zero, one].map(|first| plan.induction(Region::BODY, first, one));
    let (last, offer) = (plan.insert_before(phi, Kind::Phi, counter, &[zero, zero]), plan.select(resets, after, zero));
    let later = plan.intrinsic(Intrinsic::UMax, &[last, offer]);
    plan.set_operand(last, 1, later);
    let (was_reset, distance) = (plan.icmp(IntPred::Ne, last, zero), plan.sub(before, last));
    let base = plan.select(was_reset, restart, start);
    let value = plan.stepped(base, step, distance);
    plan.replace_and_erase(phi, value);
    let most = plan.int(plan.count_type(), most);
    plan.cap(most, Limit::Check);
    plan.features.insert(Feature::Selection);
    Some(())
}

/// A flag from the iteration before needs no wide lanes.
pub fn narrow_delayed(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    (ty.is_int() && (16..=64).contains(&ty.bits()) && cx.range(plan, next, Sign::Unsigned).1 <= 1).then_some(())?;
    let args = [plan.resize(start, 8, Sign::Unsigned), low_bits(plan, cx, next, 8)?];
    let fits = plan.icmp_imm(IntPred::Ule, start, 1);
    plan.require(fits, Retry::Later);
    let narrow = plan.insert_before(phi, Kind::Phi, Type::I8, &args);
    let flag = plan.binary_imm(BinOp::And, narrow, 1);
    let wide = plan.resize(flag, ty.bits(), Sign::Unsigned);
    plan.replace_and_erase(phi, wide);
    Some(())
}

/// A float that moves by a fixed step has a closed form, if it may be reassociated or is a small integer.
pub fn as_float_induction(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    let (Op::Binary(BinOp::FAdd), &[a, b]) = plan.op(next)? else { return None };
    let step = [(a, b), (b, a)].into_iter().find(|&(own, step)| own == phi && plan.is_invariant(step))?.1;
    let bound = Int::from_float(ty, EXACT_FLOATS as f64)?;
    let whole = plan
        .as_constant(step)
        .and_then(Int::to_float)
        .filter(|step| step.fract() == 0.0 && (1.0..=256.0).contains(&step.abs()));
    let (closed, iterations) = if plan[next].flags.contains(Flags::REASSOC) {
        let (counter, most) = cx.env.options.counter();
        let [zero, one] = [0, 1].map(|value| plan.int(counter, value));
        let count = plan.induction(Region::BODY, zero, one);
        let count = plan.cast(CastOp::SiToFp, count, ty);
        let distance = plan.make(Kind::Op(Op::Binary(BinOp::FMul)), ty, &[count, step], plan[next].flags);
        // With no step taken, even an infinite one must add nothing.
        let spread = plan.binary(BinOp::FSub, step, step);
        let is_finite = plan.fcmp(!FloatPred::UNORDERED, spread, spread);
        plan.require(is_finite, Retry::Never);
        (plan.copy_with(next, &[start, distance]), most.into())
    } else {
        let (whole, first) = (whole? as i64, plan.cast(CastOp::FpToSi, start, Type::I32));
        let (size, bound) = (plan.intrinsic(Intrinsic::Fabs, &[start]), plan.emit(Op::Const(bound), ty, &[]));
        let back = plan.cast(CastOp::SiToFp, first, ty);
        let [own_bits, exact_bits] = [start, back].map(|value| plan.cast(CastOp::Bitcast, value, ty.as_int()));
        let (is_small, is_whole) =
            (plan.fcmp(FloatPred::LESS, size, bound), plan.icmp(IntPred::Eq, own_bits, exact_bits));
        let is_exact = plan.and_then(is_small, is_whole);
        plan.require(is_exact, Retry::Never);
        let step = plan.int(Type::I32, whole);
        let count = plan.induction(Region::BODY, first, step);
        plan.features.insert(Feature::HiddenInduction);
        (plan.cast(CastOp::SiToFp, count, ty), EXACT_FLOATS / whole.abs())
    };
    let iterations = plan.int(plan.count_type(), iterations);
    plan.cap(iterations, Limit::Check);
    plan.replace_and_erase(phi, closed);
    Some(())
}
