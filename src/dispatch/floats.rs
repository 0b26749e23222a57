//! Keeps floating-point results the same on every processor.

use super::level::{Fusion, Level};
use crate::analysis::Analyses;
use crate::host::{Features, Target};
use crate::ir::{BinOp, Flags, Inst, Intrinsic, Lanes, Loop, Op, Value};

/// What a version for `level` may do with the loop; `None` if it might give other bits than the original.
pub fn fusion(analyses: &Analyses, id: Loop, level: Level, own: &dyn Target) -> Option<Fusion> {
    let any = |test: &dyn Fn(&Inst) -> bool| analyses.instructions(id).any(|inst| test(&analyses.function[inst]));
    let is_computed = |value: Value| analyses.function[value].block.is_some();
    // With these flags the result follows the width, or the processor's estimates.
    let is_loose = |inst: &Inst| inst.flags.intersects(Flags::PERMISSIONS - Flags::CONTRACT);
    let has_variants = |inst: &Inst| match &inst.op {
        Op::Call(callee) => {
            [2, 4].into_iter().any(|lanes| own.vector_function(&callee.name, Lanes::fixed(lanes)).is_some())
        }
        _ => false,
    };
    // SVE comes with arithmetic on halves, which are otherwise computed as floats.
    let is_half = |inst: &Inst| level == Level::Sve && inst.ty.is_float() && inst.ty.bits() == 16;
    if any(&is_loose) || any(&has_variants) || any(&is_half) {
        return None;
    }
    // A backend may be told to fuse any product, whatever its flags say. It makes one of a quotient by a constant, which
    // an argument may turn out to be.
    let multiplies = |inst: &Inst| match inst.op {
        Op::Binary(BinOp::FDiv) => inst.flags.contains(Flags::CONTRACT) || !is_computed(inst.args[1]),
        _ => matches!(inst.op, Op::Binary(BinOp::FMul) | Op::Intrinsic(Intrinsic::FMulAdd)),
    };
    let is_fused_already =
        own.unit().features.contains(Features::FMA) && !any(&|inst| inst.flags.contains(Flags::CONTRACT));
    if is_fused_already || !any(&|inst| multiplies(inst) || is_opaque_float(inst)) {
        return Some(Fusion::Harmless);
    }
    // AVX-512 comes with FMA, and without it `fma` stays a call.
    let needs_fma = level == Level::Avx512 || any(&|inst| inst.op == Op::Intrinsic(Intrinsic::Fma));
    (!needs_fma && !own.unit().features.contains(Features::FMA)).then_some(Fusion::Forbidden)
}

/// Such as `llvm.powi`, which the backend expands to products.
fn is_opaque_float(inst: &Inst) -> bool {
    inst.ty.is_float() && matches!(&inst.op, Op::Call(callee) if callee.name.starts_with("llvm."))
}
