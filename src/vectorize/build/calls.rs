//! Library functions that are one exact operation, except for arguments that may set `errno`.

use crate::ir::{Callee, CastOp, Effects, Emit, FloatPred, Function, Int, Intrinsic, Op, Sign, Type, Value};
use crate::plan::{Node, Plan};

#[derive(Clone, Copy)]
enum Exact {
    Sqrt,
    /// Rounds in this way, and converts to an integer.
    ToInteger(Intrinsic),
}

pub fn is_pure(callee: &Callee) -> bool {
    (callee.effects - Effects::TRAPS).is_empty()
}

pub fn has_exact_form(function: &Function, call: Value) -> bool {
    classify(function, call).is_some()
}

fn classify(function: &Function, call: Value) -> Option<Exact> {
    let (Op::Call(callee), &[argument]) = (&function[call].op, &function[call].args[..]) else { return None };
    Int::from_float(function[argument].ty, 0.0)?;
    let name = match callee.name.strip_prefix("llvm.") {
        Some(intrinsic) => intrinsic.split('.').next()?,
        None if !callee.is_library => return None,
        None if function[argument].ty.bits() == 32 => callee.name.strip_suffix('f')?,
        None => &callee.name,
    };
    match name {
        "sqrt" if function[call].ty == function[argument].ty => Some(Exact::Sqrt),
        _ if !function[call].ty.is_int() || function[call].ty.bits() < 32 => None,
        "lrint" | "llrint" => Some(Exact::ToInteger(Intrinsic::Rint)),
        "lround" | "llround" => Some(Exact::ToInteger(Intrinsic::Round)),
        _ => None,
    }
}

/// The call's result for `argument`, and the condition under which the real function is needed instead.
pub fn exact_form(plan: &mut Plan, function: &Function, call: Value, argument: Node) -> Option<(Node, Node)> {
    let ty = plan[argument].ty;
    let mut float = |value| Some(plan.emit(Op::Const(Int::from_float(ty, value)?), ty, &[]));
    Some(match classify(function, call)? {
        Exact::Sqrt => {
            let zero = float(0.0)?;
            (plan.intrinsic(Intrinsic::Sqrt, &[argument]), plan.fcmp(FloatPred::LESS, argument, zero))
        }
        // Vector units convert to 32 bits, and larger results are rare.
        Exact::ToInteger(rounding) => {
            let limit = float(f64::from(1 << 30))?;
            let size = plan.intrinsic(Intrinsic::Fabs, &[argument]);
            let rounded = plan.intrinsic(rounding, &[argument]);
            let narrow = plan.cast(CastOp::FpToSi, rounded, Type::I32);
            (plan.resize(narrow, function[call].ty.bits(), Sign::Signed), plan.fcmp(!FloatPred::LESS, size, limit))
        }
    })
}
