//! What x86-64-v3 does for a loop that no loop vectorizer takes: single instructions for what took several or a call,
//! and wider vectors from LLVM's vectorizer of straight-line code.

use crate::ir::{BinOp, Block, CastOp, Function, Intrinsic, Loop, Op, Value};
use crate::vectorize::Environment;
use itertools::Itertools;

/// Adjacent values of fewer bytes than this, as they are computed with, gain nothing over SSE2.
const WIDE_BYTES: u32 = 32;
/// What twice the width gains on a body that is all such values.
const WIDE_GAIN: f32 = 1.6;

/// An iteration's cycles with `env`'s target, and with the function's own, if they may differ.
pub fn cycles<'a>(own: &Environment<'a>, env: &Environment<'a>, id: Loop) -> Option<(f32, f32)> {
    let (analyses, function) = (own.analyses, own.function());
    let blocks = analyses.loops[id].blocks.iter().copied().filter(|&block| analyses.loops.innermost(block) == Some(id));
    let wide: usize =
        blocks.clone().filter(|&block| has_wide_runs(own, block)).map(|block| function[block].insts.len()).sum();
    let insts = blocks.flat_map(|block| &function[block].insts).copied();
    let spared: u32 = insts.clone().map(|inst| spared_moves(function, inst)).sum();
    (wide > 0 || spared > 0 || insts.clone().any(|inst| is_quicker(function, inst))).then_some(())?;
    let [before, after] = [&own.costs, &env.costs].map(|costs| costs.iteration(analyses, id, &|_| true));
    let saved = wide as f32 * (1.0 - 1.0 / WIDE_GAIN) + spared as f32;
    Some((after * (1.0 - saved / function.size(&analyses.loops[id].blocks) as f32).max(1.0 / WIDE_GAIN), before))
}

/// Without BMI2 these need their operands in fixed registers, which the target's costs do not show.
fn spared_moves(function: &Function, inst: Value) -> u32 {
    match function[inst].op {
        Op::Binary(BinOp::Shl | BinOp::LShr | BinOp::AShr) => {
            function.constant(function[inst].args[1]).is_none().into()
        }
        Op::Binary(BinOp::Mul) if function[inst].ty.bits() == 128 => 2,
        _ => 0,
    }
}

fn is_quicker(function: &Function, inst: Value) -> bool {
    let is_single = |which: Intrinsic| which.may_be_call() || matches!(which, Intrinsic::Ctpop | Intrinsic::Ctlz);
    function[inst].ty.is_vector() || matches!(function[inst].op, Op::Intrinsic(which) if is_single(which))
}

/// Whether most of the block's loads are in runs of adjacent ones that all have the same use.
fn has_wide_runs(env: &Environment, block: Block) -> bool {
    let function = env.function();
    let loads = function[block]
        .insts
        .iter()
        .copied()
        .filter(|&inst| matches!(function[inst].op, Op::Load { .. }))
        .collect_vec();
    let key = |&load: &Value| {
        let ((base, offset), user) = (split_address(function, function[load].args[0]), *env.users[load].first()?);
        let computes =
            !matches!(function[user].op, Op::Store { .. } | Op::ICmp(_) | Op::Phi(_) | Op::Call(_) | Op::Index(_));
        computes.then(|| ((base, function[load].ty, <&str>::from(&function[user].op)), offset, widest(env, load)))
    };
    let members = loads.iter().filter_map(key).sorted().collect_vec();
    let runs = members.chunk_by(|a, b| a.0 == b.0 && b.1.checked_sub(a.1) == Some(a.0.1.bytes().into()));
    let in_runs: usize =
        runs.filter(|run| run.len() >= 4 && run.len() as u32 * run[0].2 >= WIDE_BYTES).map(<[_]>::len).sum();
    2 * in_runs > loads.len()
}

/// The bytes of the widest type that the value is extended to within a few steps.
fn widest(env: &Environment, value: Value) -> u32 {
    let function = env.function();
    let steps = std::iter::successors(Some(value), |&value| env.users[value].first().copied()).take(4);
    let is_data = |step: &Value| {
        *step == value
            || matches!(
                function[*step].op,
                Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::FpExt | CastOp::SiToFp | CastOp::UiToFp)
            )
    };
    steps.filter(is_data).map(|step| function[step].ty.bytes()).max().unwrap_or(0)
}

/// A pointer, and the constant number of bytes from it.
fn split_address(function: &Function, address: Value) -> (Value, i64) {
    let step = |&(pointer, offset): &(Value, i64)| {
        let Op::Index(scale) = function[pointer].op else { return None };
        let bytes = function.constant(function[pointer].args[1])?.to_i64()?.checked_mul(scale)?;
        Some((function[pointer].args[0], offset.checked_add(bytes)?))
    };
    std::iter::successors(Some((address, 0)), step).last().expect("there is a first")
}
