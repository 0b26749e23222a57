//! Rewrites operations that vector units lack into ones that they have, where that is cheaper.

use super::assume::linear::assume_no_wrap;
use crate::host::Features;
use crate::ir::{
    Attributes, BinOp, CastOp, Emit, FloatKind, FloatPred, Int, IntPred, Intrinsic, Op, Scalar, Sign, Type,
};
use crate::plan::{Feature, Kind, Node, Plan, Reach, Region, Retry, Shapes};
use crate::vectorize::{Refusal, context::Context, policy::spellings};

pub fn expand(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    plan.find(|kind| matches!(kind, Kind::Load(_))).into_iter().for_each(|load| _ = table_lookup(plan, cx, load));
    let shapes = Shapes::new(plan);
    plan.rewrite(|plan, node| {
        let (op, args) = plan.op(node).map(|(op, args)| (op.clone(), args.to_vec()))?;
        (!shapes.is_uniform(node) && (1..u32::MAX).contains(&plan[plan[node].region].depth)).then_some(())?;
        let (spelled, feature) = match op {
            Op::Binary(op) => (division(plan, cx, op, args[0], args[1])?, Some(Feature::Division)),
            Op::Intrinsic(Intrinsic::FpToSiSat) => {
                (saturating_cast(plan, node, Sign::Signed)?, Some(Feature::SaturatingCast))
            }
            Op::Intrinsic(Intrinsic::FpToUiSat) => {
                (saturating_cast(plan, node, Sign::Unsigned)?, Some(Feature::SaturatingCast))
            }
            Op::Overflow(op, sign) => (overflow(plan, op, sign, args[0], args[1])?, None),
            _ => return None,
        };
        (spellings::cheapest(plan, cx, &[node, spelled]) == spelled).then(|| plan.features.extend(feature))?;
        Some(spelled)
    });
    Ok(())
}

/// A load from a table that fits in a few registers becomes a shuffle.
fn table_lookup(plan: &mut Plan, cx: &Context, load: Node) -> Option<()> {
    let (address, ty) = (plan.address(load), plan[load].ty);
    let (&Op::Index(scale), &[table, index]) = plan.op(address)? else { return None };
    // A selection loads for one lane only.
    (!matches!(plan[plan.outermost(load)].kind, Kind::Selection(..))).then_some(())?;
    let features = cx.env.target.unit().features;
    let (most, index_bits) = match ty.bits() {
        8 if features.intersects(Features::BYTE_SHUFFLE) => (256, 8),
        16 | 32 if features.contains(Features::AVX2) => (32, 32),
        _ => return None,
    };
    (plan.is_invariant(table) && scale == i64::from(ty.bytes())).then_some(())?;
    let (mut low, mut high) = cx.range(plan, index, Sign::Signed);
    if let Some((object, size)) = cx.object(plan, table)
        && object == table
        && cx.env.function().facts[cx.base(plan, table)?].is_object
    {
        (low, high) = (low.max(0), high.min(i128::from(size / scale as u64) - 1));
    }
    (low >= 0 && (1..most).contains(&high)).then_some(())?;
    let bytes = (high + 1) * i128::from(scale);
    let reach = if cx.is_readable(plan, table, 0, bytes) {
        Reach::Object
    } else {
        within_one_page(plan, cx, load, table, bytes)?
    };
    let index = short_period(plan, index).unwrap_or(index);
    let index = plan.resize(index, index_bits, Sign::Unsigned);
    plan.recipes[load].kind = Kind::Lookup(high as u32 + 1, reach);
    plan.set_operands(load, &[table, index]);
    plan.features.insert(Feature::Table);
    Some(())
}

/// The loop reads some element of the table, so all of it can be read if it is in one page.
fn within_one_page(plan: &mut Plan, cx: &Context, load: Node, table: Node, bytes: i128) -> Option<Reach> {
    let page =
        cx.env.target.unit().readable_span.filter(|&page| cx.env.may_speculate() && i128::from(page) >= 16 * bytes)?;
    let earlier = plan[Region::BODY].nodes.iter().take_while(|&&node| node != load);
    let is_certain = earlier.into_iter().all(|&node| !matches!(plan[node].kind, Kind::Guard(_) | Kind::Loop(_)));
    (is_certain && plan[load].region == Region::BODY && plan.is_true(plan.acting(load))).then_some(())?;
    let address = plan.resize(table, plan[table].ty.bits(), Sign::Unsigned);
    let place = plan.binary_imm(BinOp::And, address, page - 1);
    let fits = plan.icmp_imm(IntPred::Ule, place, i128::from(page) - bytes);
    plan.require(fits, Retry::Never);
    Some(Reach::Page)
}

/// `i % period` on 16-bit lanes, which start again from the remainder after each pause.
fn short_period(plan: &mut Plan, index: Node) -> Option<Node> {
    let (Op::Binary(BinOp::URem), &[counter, period]) = plan.op(index)? else { return None };
    let (start, step) = plan.as_induction(counter, Region::BODY)?;
    (plan.small(step)? == 1 && plan.is_invariant(period) && plan[index].ty.bits() > 16).then_some(())?;
    assume_no_wrap(plan, start, 1, Sign::Unsigned);
    let first = plan.copy_with(index, &[start, period]);
    let [first, step, period] = [first, step, period].map(|value| plan.resize(value, 16, Sign::Unsigned));
    assume_no_wrap(plan, first, 1, Sign::Unsigned);
    let counter = plan.induction(Region::BODY, first, step);
    Some(plan.binary(BinOp::URem, counter, period))
}

/// Backends divide by a constant well, and by anything else one lane at a time.
fn division(plan: &mut Plan, cx: &Context, op: BinOp, a: Node, b: Node) -> Option<Node> {
    let (sign, bits) = (op.division()?, plan[a].ty.bits());
    (plan.as_constant(b).is_none() && bits <= 32).then_some(())?;
    let [x, d] = [a, b].map(|value| plan.resize(value, if bits <= 16 { 16 } else { 32 }, sign));
    let quotient = match sign {
        _ if !plan.is_invariant(b) && cx.env.target.unit().features.intersects(Features::SCALABLE) => return None,
        _ if !plan.is_invariant(b) => in_floats(plan, cx, x, d, sign)?,
        Sign::Unsigned => by_multiplying(plan, x, d),
        Sign::Signed => {
            let [size_x, size_d] = [x, d].map(|value| plan.intrinsic(Intrinsic::Abs, &[value]));
            let (size, signs) = (by_multiplying(plan, size_x, size_d), plan.binary(BinOp::Xor, x, d));
            let negation = plan.binary_imm(BinOp::AShr, signs, plan[x].ty.bits() - 1);
            let flipped = plan.binary(BinOp::Xor, size, negation);
            plan.sub(flipped, negation)
        }
    };
    let quotient = plan.resize(quotient, bits, sign);
    let product = plan.mul(quotient, b);
    Some(if matches!(op, BinOp::UDiv | BinOp::SDiv) { quotient } else { plan.sub(a, product) })
}

/// Granlund and Montgomery's unsigned division by a run-time invariant.
fn by_multiplying(plan: &mut Plan, x: Node, divisor: Node) -> Node {
    let bits = plan[x].ty.bits();
    let (one, width, below) = (plan.int_like(x, 1), plan.int_like(x, bits), plan.advance_imm(divisor, -1));
    let zeros = plan.intrinsic(Intrinsic::Ctlz, &[below]);
    let log = plan.sub(width, zeros);
    let [wide_one, wide_log, wide_divisor] =
        [one, log, divisor].map(|value| plan.resize(value, 2 * bits, Sign::Unsigned));
    let power = plan.binary(BinOp::Shl, wide_one, wide_log);
    let excess = plan.sub(power, wide_divisor);
    let scaled = plan.binary_imm(BinOp::Shl, excess, bits);
    let multiplier = plan.binary(BinOp::UDiv, scaled, wide_divisor);
    let multiplier = plan.resize(multiplier, bits, Sign::Unsigned);
    let multiplier = plan.add(multiplier, one);
    let first_shift = plan.intrinsic(Intrinsic::UMin, &[log, one]);
    let second_shift = plan.sub(log, first_shift);

    let high = plan.intrinsic(Intrinsic::UMulHigh, &[x, multiplier]);
    let rest = plan.sub(x, high);
    let rest = plan.binary(BinOp::LShr, rest, first_shift);
    let sum = plan.add(high, rest);
    plan.binary(BinOp::LShr, sum, second_shift)
}

/// A quotient of integers that a float holds exactly is never rounded up to the next integer.
///
/// The divisors that could make it infinite or too large to convert are kept out, so only "inexact" is raised.
fn in_floats(plan: &mut Plan, cx: &Context, x: Node, divisor: Node, sign: Sign) -> Option<Node> {
    let (unit, attributes) = (cx.env.target.unit(), cx.env.function().attributes);
    let may_raise = unit.features.intersects(Features::FLOAT_STATUS) || cx.env.has_floats(cx.scalar.id);
    let is_watched = attributes.contains(Attributes::STRICT_FP);
    (may_raise && !is_watched && !unit.floats_are_unsafe).then_some(())?;
    let (x, divisor, is_short) = (plan.freeze(x), plan.freeze(divisor), plan[x].ty.bits() == 16);
    // Dividing by 1, or with a sign by -1, is the other case. Dividing by 0 may give anything.
    let (shifted, special) =
        if sign == Sign::Signed { (plan.advance_imm(divisor, 1), plan.neg(x)) } else { (divisor, x) };
    let (is_special, two) = (plan.icmp_imm(IntPred::Ult, shifted, 2), plan.int_like(divisor, 2));
    let divisor = plan.select(is_special, two, divisor);

    let float = Type::scalar(Scalar::Float(if is_short { FloatKind::Single } else { FloatKind::Double }));
    let to_float = if is_short || sign == Sign::Signed { CastOp::SiToFp } else { CastOp::UiToFp };
    let [dividend, divisor] = [x, divisor].map(|value| {
        let value = plan.resize(value, 32, sign);
        plan.cast(to_float, value, float)
    });
    let quotient = plan.binary(BinOp::FDiv, dividend, divisor);
    let quotient = plan.cast(CastOp::FpToSi, quotient, Type::I32);
    let quotient = plan.resize(quotient, plan[x].ty.bits(), sign);
    Some(plan.select(is_special, special, quotient))
}

/// Clamps, converts, and mends the two cases that clamping cannot: NaN, and a maximum that is no float.
fn saturating_cast(plan: &mut Plan, node: Node, sign: Sign) -> Option<Node> {
    let ([x], ty) = (plan.args(node), plan[node].ty);
    let from = plan[x].ty;
    (2..=32).contains(&ty.bits()).then_some(())?;
    let (least, most) = crate::vectorize::evolution::whole_range(ty.bits(), sign);
    let nearest = Int::from_float(from, most as f64)?;
    let is_exact = nearest.to_float()? == most as f64;
    let highest = if is_exact { nearest } else { nearest.sub(&Int::new(from.bits(), 1)) };
    let [low, high] = [Int::from_float(from, least as f64)?, highest].map(|bits| plan.emit(Op::Const(bits), from, &[]));

    let mut value = x;
    if sign == Sign::Signed {
        let (is_number, zero) = (plan.fcmp(!FloatPred::UNORDERED, x, x), plan.int(from, 0));
        value = plan.select(is_number, x, zero);
    }
    for (pred, bound) in [(FloatPred::GREATER, low), (FloatPred::LESS, high)] {
        let is_inside = plan.fcmp(pred, value, bound);
        value = plan.select(is_inside, value, bound);
    }
    let result = plan.cast(if sign == Sign::Signed { CastOp::FpToSi } else { CastOp::FpToUi }, value, ty);
    let (is_above, maximum) = (plan.fcmp(FloatPred::GREATER, x, high), plan.int(ty, most));

    Some(if is_exact { result } else { plan.select(is_above, maximum, result) })
}

fn overflow(plan: &mut Plan, op: BinOp, sign: Sign, a: Node, b: Node) -> Option<Node> {
    let (result, bits) = (plan.binary(op, a, b), plan[a].ty.bits());
    Some(match (op, sign) {
        (BinOp::Add, Sign::Unsigned) => plan.icmp(IntPred::Ult, result, a),
        (BinOp::Sub, Sign::Unsigned) => plan.icmp(IntPred::Ult, a, b),
        (BinOp::Add | BinOp::Sub, Sign::Signed) => {
            let zero = plan.int_like(a, 0);
            let should_fall = plan.icmp(if op == BinOp::Add { IntPred::Slt } else { IntPred::Sgt }, b, zero);
            let falls = plan.icmp(IntPred::Slt, result, a);
            plan.binary(BinOp::Xor, should_fall, falls)
        }
        _ => {
            (bits <= 32).then_some(())?;
            let high = if sign == Sign::Signed { Intrinsic::SMulHigh } else { Intrinsic::UMulHigh };
            let high = plan.intrinsic(high, &[a, b]);
            let expected = if sign == Sign::Signed {
                plan.binary_imm(BinOp::AShr, result, bits - 1)
            } else {
                plan.int_like(high, 0)
            };
            plan.icmp(IntPred::Ne, high, expected)
        }
    })
}
