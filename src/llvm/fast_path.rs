//! Puts new code in front of a loop, which stays as its fallback.

use super::emit::{Editor, add_incoming};
use super::{ffi, metadata::FALLBACK};
use crate::analysis::Analyses;
use crate::ir::{Block, Function, Int, LoopHints, Op, Type, Value};
use crate::plan::ScalarLoop;
use crate::vectorize::Choice;
use llvm_sys::{LLVMIntPredicate, core::*, debuginfo::LLVMInstructionGetDebugLoc, prelude::*};
use rustc_hash::FxHashMap;

/// A scalar start of a loop of up to this many instructions is unrolled, which more than pays for its counter.
const SMALL_LOOP: usize = 24;
const START_UNROLL: u32 = 4;
/// The fast path moves the original loop. One this small would lose a third of its speed across two lines of code.
const TIGHT_LOOP: usize = 40;
const FETCH_BYTES: u32 = 64;

pub fn emit(editor: &mut Editor, analyses: &Analyses, choice: &Choice) {
    let latch = choice.scalar.latch;
    let back_edge = editor.host_value(analyses.function.terminator(latch));
    // LLVM warns of a pragma that it did not carry out itself.
    if analyses.function[latch].hints.vectorize == Some(true) {
        editor.context.mark_vectorized(back_edge, LoopHints::default());
    } else {
        editor.context.mark_loop(back_edge, FALLBACK);
    }
    if analyses.function.size(&analyses.loops[choice.scalar.id].blocks) <= TIGHT_LOOP
        && editor.context.triple().starts_with("x86")
    {
        editor.context.align_loop(back_edge, FETCH_BYTES);
    }
    prepend(editor, analyses, &choice.scalar, &choice.code, |_, op, _| panic!("a fast path cannot hold `{op}`"));
}

/// `code` returns the values that the loop starts with. `other` emits what only the caller knows.
pub fn prepend(
    editor: &mut Editor,
    analyses: &Analyses,
    scalar: &ScalarLoop,
    code: &Function,
    mut other: impl FnMut(&mut Editor, &Op, &[LLVMValueRef]) -> LLVMValueRef,
) {
    let function = &analyses.function;
    let [preheader, header, latch] =
        [scalar.preheader, scalar.header, scalar.latch].map(|block| editor.map.blocks[block]);
    let phis: Vec<_> = scalar.phis.iter().map(|&phi| editor.host_value(phi)).collect();
    // SAFETY: the blocks are whole, and the preheader's jump is about to be replaced.
    let location = unsafe {
        LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(preheader));
        LLVMInstructionGetDebugLoc(LLVMGetBasicBlockTerminator(latch))
    };
    editor.confine_scopes(&analyses.loops[scalar.id].blocks);

    let (mut results, mut way_in) = (FxHashMap::<Value, Vec<LLVMValueRef>>::default(), None);
    editor.emit(code, preheader, header, location, |editor, _, inst, args| {
        // SAFETY: the builder is at the end of an unfinished block.
        let (here, jump) = (unsafe { LLVMGetInsertBlock(editor.builder) }, |editor: &Editor, to| unsafe {
            LLVMBuildBr(editor.builder, to)
        });
        match code[inst].op {
            ref op @ (Op::ScalarRun | Op::ScalarStart) => {
                let untaken = scalar.counted.filter(|_| *op == Op::ScalarStart).map(|exit| exit.from);
                let hints = scalar_hints(analyses, scalar, code.constant(code[inst].args[0]));
                results.insert(inst, scalar_run(editor, analyses, scalar, untaken, hints, args));
                args[0]
            }
            Op::Result(index) => results[&code[inst].args[0]][index as usize],
            Op::Finish => {
                let exit = *function[scalar.latch]
                    .succs
                    .iter()
                    .find(|&&to| to != scalar.header)
                    .expect("the latch leaves the loop");
                function
                    .phis(exit)
                    .zip(args)
                    .for_each(|(phi, &value)| add_incoming(editor.host_value(phi), here, value));
                jump(editor, editor.map.blocks[exit])
            }
            Op::Return => {
                way_in = Some((here, args.to_vec()));
                jump(editor, header)
            }
            ref op => other(editor, op, args),
        }
    });
    let (from, values) = way_in.expect("the code has one way into the loop");
    redirect(header, &phis, preheader, from, &values);
}

/// For a copy of the loop that runs `steps` iterations, if that is a constant.
fn scalar_hints(analyses: &Analyses, scalar: &ScalarLoop, steps: Option<&Int>) -> LoopHints {
    let (function, steps) = (&analyses.function, steps.and_then(Int::to_u64));
    let may_unroll =
        function.size(&analyses.loops[scalar.id].blocks) <= SMALL_LOOP && !function[scalar.latch].hints.keep_small;
    let unroll =
        Some(START_UNROLL).filter(|&count| may_unroll && steps.is_some_and(|steps| steps % u64::from(count) == 0));
    LoopHints { unroll, keep_small: unroll.is_none(), ..LoopHints::default() }
}

/// Makes the header's phis take `values` from `new`, in place of what they took from `old`.
fn redirect(
    header: LLVMBasicBlockRef,
    phis: &[LLVMValueRef],
    old: LLVMBasicBlockRef,
    new: LLVMBasicBlockRef,
    values: &[LLVMValueRef],
) {
    // SAFETY: these are the header's phis, whose operands are their incoming values.
    unsafe {
        for (&phi, &value) in phis.iter().zip(values) {
            (0..LLVMCountIncoming(phi))
                .filter(|&edge| LLVMGetIncomingBlock(phi, edge) == old)
                .for_each(|edge| LLVMSetOperand(phi, edge, value));
        }
        ffi::lathe_replace_predecessor(header, old, new);
    }
}

/// Emits a copy of the loop that stops after `args[0]` iterations, and gives the values that it carries then. It
/// does not leave from `untaken`.
fn scalar_run(
    editor: &mut Editor,
    analyses: &Analyses,
    scalar: &ScalarLoop,
    untaken: Option<Block>,
    hints: LoopHints,
    args: &[LLVMValueRef],
) -> Vec<LLVMValueRef> {
    let (function, context, b) = (&analyses.function, editor.context, editor.builder);
    let originals = &analyses.loops[scalar.id].blocks;
    let mut blocks: Vec<_> = originals.iter().map(|&block| editor.map.blocks[block]).collect();
    let nexts =
        scalar.phis.iter().map(|&phi| function.incoming_from(phi, scalar.latch).expect("the latch is a predecessor"));
    let mut values: Vec<_> = scalar.phis.iter().copied().chain(nexts).map(|value| editor.host_value(value)).collect();
    let count = function.layout.pointer.as_int();
    let constant = |value: u8, ty: Type| context.export_constant(&Int::new(ty.bits(), value), ty);
    // SAFETY: the lists are passed with their lengths. The copy's back edge is given a block of its own, in
    // which the counter is tested, and every phi is told of the edges that change.
    unsafe {
        let (here, before) = (LLVMGetInsertBlock(b), blocks[0]);
        ffi::lathe_copy_blocks(blocks.as_mut_ptr(), blocks.len(), values.as_mut_ptr(), values.len());
        let (header, latch) = (
            blocks[0],
            blocks[originals.iter().position(|&block| block == scalar.latch).expect("the latch is in the loop")],
        );
        for (&original, &copy) in originals.iter().zip(&blocks).filter(|pair| Some(*pair.0) == untaken) {
            let stays = analyses.loops.contains(scalar.id, function[original].succs[0]);
            LLVMSetCondition(LLVMGetBasicBlockTerminator(copy), constant(stays.into(), Type::BOOL));
        }
        let nexts = values.split_off(scalar.phis.len());
        redirect(header, &values, editor.map.blocks[scalar.preheader], here, &args[1..]);
        LLVMBuildBr(b, header);

        let [test, after] =
            [(); 2].map(|()| LLVMInsertBasicBlockInContext(context.llvm, before, c"lathe.scalar".as_ptr()));
        let back_edge = LLVMGetBasicBlockTerminator(latch);
        (0..LLVMGetNumSuccessors(back_edge))
            .filter(|&edge| LLVMGetSuccessor(back_edge, edge) == header)
            .for_each(|edge| LLVMSetSuccessor(back_edge, edge, test));
        ffi::lathe_replace_predecessor(header, latch, test);
        LLVMSetMetadata(back_edge, context.metadata_kind("llvm.loop"), std::ptr::null_mut());

        let location = LLVMGetCurrentDebugLocation2(b);
        LLVMPositionBuilderBeforeInstrAndDbgRecords(b, LLVMGetFirstInstruction(header));
        let left = LLVMBuildPhi(b, context.export_type(count), c"".as_ptr());
        LLVMPositionBuilderAtEnd(b, test);
        LLVMSetCurrentDebugLocation2(b, location);
        let fewer = LLVMBuildSub(b, left, constant(1, count), c"".as_ptr());
        let goes_on = LLVMBuildICmp(b, LLVMIntPredicate::LLVMIntNE, fewer, constant(0, count), c"".as_ptr());
        context.mark_vectorized(LLVMBuildCondBr(b, goes_on, header, after), hints);
        add_incoming(left, here, args[0]);
        add_incoming(left, test, fewer);
        LLVMPositionBuilderAtEnd(b, after);
        nexts
    }
}
