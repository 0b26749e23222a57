//! Library functions that are one exact operation, except for arguments that may set `errno`.

use crate::ir::{Callee, CastOp, Effects, Emit, FloatPred, Function, Int, IntPred, Intrinsic, Op, Sign, Type, Value};
use crate::plan::{Node, Plan};
use crate::vectorize::context::Environment;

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

/// Whether the call compares two arrays in each iteration, and the loop only asks if they are equal.
pub fn is_equality_test(env: &Environment, call: Value) -> bool {
    let (function, analyses) = (env.function(), env.analyses);
    let is_test = |&user: &Value| {
        let is_zero = |arg: &Value| function.constant(*arg).is_some_and(Int::is_zero);
        matches!(function[user].op, Op::ICmp(IntPred::Eq | IntPred::Ne)) && is_zero(&function[user].args[1])
    };
    let is_unavoidable = |block| {
        let latch = analyses.loops.innermost(block).and_then(|id| analyses.loops[id].latch);
        latch.is_some_and(|latch| analyses.dominators.dominates(block, latch))
    };
    matches!(&function[call].op, Op::Call(callee) if callee.is_library && matches!(&callee.name[..], "memcmp" | "bcmp"))
        && function[call].args[..2].iter().all(|&pointer| function[pointer].ty == function.layout.pointer)
        && env.users[call].iter().all(is_test)
        && function[call].block.is_some_and(is_unavoidable)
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
