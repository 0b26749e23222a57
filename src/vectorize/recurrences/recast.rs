//! Restates a phi so that its cycle becomes one of the kinds that compose.

use crate::ir::{BinOp, CastOp, Emit, Flags, FloatPred, Int, IntPred, Intrinsic, Op, Sign, Type};
use crate::plan::{Feature, Kind, Limit, Node, Plan, Region, Retry};
use crate::vectorize::{context::Context, narrow::low_bits};

/// Every integer up to twice this is a `float`.
const EXACT_FLOATS: i64 = 1 << 23;

/// A phi that is cut to its low bits in each step, or saturates at their maximum, only needs those bits.
pub fn as_narrower(plan: &mut Plan, cx: &mut Context, phi: Node) -> Option<()> {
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
pub fn as_drain(plan: &mut Plan, _: &mut Context, phi: Node) -> Option<()> {
    let [start, next] = plan.args(phi);
    let (Op::Intrinsic(Intrinsic::USubSat), &[left, term]) = plan.op(next)? else { return None };
    (left == phi).then_some(())?;
    let zero = plan.int_like(phi, 0);
    let taken = plan.insert_before(phi, Kind::Phi, plan[phi].ty, &[zero, zero]);
    let (more, left) =
        (plan.intrinsic(Intrinsic::UAddSat, &[taken, term]), plan.intrinsic(Intrinsic::USubSat, &[start, taken]));
    plan.set_operand(taken, 1, more);
    plan.replace_and_erase(phi, left);
    Some(())
}

/// A float that moves by a fixed step has a closed form, if it may be reassociated or is a small integer.
pub fn as_float_induction(plan: &mut Plan, _: &mut Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    let (Op::Binary(BinOp::FAdd), &[a, b]) = plan.op(next)? else { return None };
    let step = [(a, b), (b, a)].into_iter().find(|&(own, step)| own == phi && plan.is_invariant(step))?.1;
    let bound = Int::from_float(ty, EXACT_FLOATS as f64)?;
    let whole = plan
        .as_constant(step)
        .and_then(Int::to_float)
        .filter(|step| step.fract() == 0.0 && (1.0..=256.0).contains(&step.abs()));
    let (closed, iterations) = if plan[next].flags.contains(Flags::REASSOC) {
        let [zero, one] = [0, 1].map(|value| plan.int(Type::I32, value));
        let count = plan.induction(Region::BODY, zero, one);
        let count = plan.cast(CastOp::SiToFp, count, ty);
        let distance = plan.make(Kind::Op(Op::Binary(BinOp::FMul)), ty, &[count, step], plan[next].flags);
        // With no step taken, even an infinite one must add nothing.
        let spread = plan.binary(BinOp::FSub, step, step);
        let is_finite = plan.fcmp(!FloatPred::UNORDERED, spread, spread);
        plan.require(is_finite, Retry::Never);
        (plan.copy_with(next, &[start, distance]), i32::MAX.into())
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
