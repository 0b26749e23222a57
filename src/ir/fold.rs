//! What each operation on integers and addresses means. Folding, the checkers and the evaluation of plans all ask here.

use super::{BinOp, CastOp, Int, IntPred, Intrinsic, Op, Sign, Type};
use dashu_int::{IBig, ops::BitTest};

/// The constant that can take the place of `op`. An address is more than its bits, and a cast may regroup lanes.
pub fn constant(op: &Op, ty: Type, args: &[&Int]) -> Option<Int> {
    let is_plain = !matches!(op, Op::Index(_) | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast));
    is_plain.then(|| evaluate(op, ty, args))?
}

/// The bits of a scalar `op`, without regard to flags; `None` if it is poison, undefined or no integer operation.
pub fn evaluate(op: &Op, ty: Type, args: &[&Int]) -> Option<Int> {
    use CastOp::*;
    match (op, args) {
        (Op::Binary(op), [a, b]) => binary(*op, a, b),
        (Op::ICmp(pred), [a, b]) => Some(Int::new(1, compare(*pred, a, b))),
        (Op::Cast(Trunc | ZExt | PtrToInt | IntToPtr | Bitcast), [a]) => Some(a.resize(ty.bits(), Sign::Unsigned)),
        (Op::Cast(SExt), [a]) => Some(a.resize(ty.bits(), Sign::Signed)),
        (Op::Index(scale), [base, index]) => {
            Some(base.add(&index.resize(ty.bits(), Sign::Signed).mul(&Int::new(ty.bits(), *scale))))
        }
        (Op::Freeze, [a]) => Some((*a).clone()),
        (Op::Select, [condition, a, b]) => Some((*if condition.is_one() { a } else { b }).clone()),
        (Op::Overflow(op, sign), [a, b]) => {
            let exact = exact(*op, a.value(*sign), b.value(*sign))?;
            Some(Int::new(1, Int::new(a.bits(), exact.clone()).value(*sign) != exact))
        }
        (Op::Intrinsic(which), _) => intrinsic(*which, args).map(|value| Int::new(ty.bits(), value)),
        _ => None,
    }
}

pub fn compare(pred: IntPred, a: &Int, b: &Int) -> bool {
    use IntPred::*;
    let sign = pred.sign().unwrap_or(Sign::Unsigned);
    let order = a.value(sign).cmp(&b.value(sign));
    match pred {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}

pub fn binary(op: BinOp, a: &Int, b: &Int) -> Option<Int> {
    use BinOp::*;
    let sign = if matches!(op, SDiv | SRem | AShr) { Sign::Signed } else { Sign::Unsigned };
    let (x, y) = (a.value(sign), b.value(sign));
    let shift = || b.to_u64().filter(|&n| n < a.bits().into()).map(|n| n as usize);
    let overflows = sign == Sign::Signed && b.is_all_ones() && *a == Int::min_value(a.bits(), sign);
    let value = match op {
        UDiv | SDiv | URem | SRem if b.is_zero() || overflows => return None,
        UDiv | SDiv => x / y,
        URem | SRem => x % y,
        Shl => x << shift()?,
        LShr | AShr => x >> shift()?,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        _ => exact(op, x, y)?,
    };
    Some(Int::new(a.bits(), value))
}

fn exact(op: BinOp, x: IBig, y: IBig) -> Option<IBig> {
    match op {
        BinOp::Add => Some(x + y),
        BinOp::Sub => Some(x - y),
        BinOp::Mul => Some(x * y),
        _ => None,
    }
}

fn intrinsic(which: Intrinsic, args: &[&Int]) -> Option<IBig> {
    use Intrinsic::*;
    let signed = matches!(which, SMin | SMax | SAddSat | SSubSat | Abs | SCmp | SMulHigh);
    let sign = if signed { Sign::Signed } else { Sign::Unsigned };
    let (a, bits) = args.first().map(|a| (a.unsigned(), a.bits()))?;
    let arg = |index: usize| args[index].value(sign);
    let clamp = |x: IBig| x.clamp(Int::min_value(bits, sign).value(sign), Int::max_value(bits, sign).value(sign));
    Some(match which {
        SMin | UMin => arg(0).min(arg(1)),
        SMax | UMax => arg(0).max(arg(1)),
        UAddSat | SAddSat => clamp(arg(0) + arg(1)),
        USubSat | SSubSat => clamp(arg(0) - arg(1)),
        Abs => arg(0).max(-arg(0)),
        SCmp | UCmp => (arg(0).cmp(&arg(1)) as i8).into(),
        SMulHigh | UMulHigh => (arg(0) * arg(1)) >> bits as usize,
        Ctlz => (bits as usize - a.bit_len()).into(),
        Cttz => a.trailing_zeros().unwrap_or(bits as usize).into(),
        Ctpop => a.count_ones().into(),
        _ => return None,
    })
}
