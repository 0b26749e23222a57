//! Puts a fast path in front of its loop.

use super::emit::{Editor, add_incoming};
use super::ffi;
use crate::analysis::Analyses;
use crate::ir::{Int, LoopHints, Op, Type, Value};
use crate::vectorize::{Choice, Room};
use llvm_sys::{LLVMIntPredicate, core::*, debuginfo::LLVMInstructionGetDebugLoc, prelude::*};
use rustc_hash::FxHashMap;

pub fn emit(editor: &mut Editor, analyses: &Analyses, choice: &Choice) {
    let (function, scalar, code) = (&analyses.function, &choice.scalar, &choice.code);
    let [preheader, header, latch] =
        [scalar.preheader, scalar.header, scalar.latch].map(|block| editor.map.blocks[block]);
    let phis: Vec<_> = scalar.phis.iter().map(|&phi| editor.host_value(phi)).collect();
    // SAFETY: the blocks are whole, and the preheader's jump is about to be replaced.
    let (back_edge, location) = unsafe {
        let back_edge = LLVMGetBasicBlockTerminator(latch);
        LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(preheader));
        (back_edge, LLVMInstructionGetDebugLoc(back_edge))
    };
    editor.confine_scopes(&analyses.loops[scalar.id].blocks);
    editor.context.mark_vectorized(back_edge, scalar_hints(analyses, choice));

    let (mut results, mut way_in) = (FxHashMap::<Value, Vec<LLVMValueRef>>::default(), None);
    editor.emit(code, preheader, header, location, |editor, _, inst, args| {
        // SAFETY: the builder is at the end of an unfinished block.
        let (here, jump) = (unsafe { LLVMGetInsertBlock(editor.builder) }, |editor: &Editor, to| unsafe {
            LLVMBuildBr(editor.builder, to)
        });
        match code[inst].op {
            Op::ScalarRun => {
                results.insert(inst, scalar_run(editor, analyses, choice, args));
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
            _ => {
                way_in = Some((here, args.to_vec()));
                jump(editor, header)
            }
        }
    });
    // A fast path that always goes on in its own copy of the loop leaves the original unreachable.
    // SAFETY: the new block gets a terminator, and the values are only placeholders.
    let (from, values) = way_in.unwrap_or_else(|| unsafe {
        let block = LLVMInsertBasicBlockInContext(editor.context.llvm, header, c"".as_ptr());
        LLVMPositionBuilderAtEnd(editor.builder, block);
        LLVMBuildBr(editor.builder, header);
        (block, phis.iter().map(|&phi| LLVMGetPoison(LLVMTypeOf(phi))).collect())
    });
    redirect(header, &phis, preheader, from, &values);
}

fn scalar_hints(analyses: &Analyses, choice: &Choice) -> LoopHints {
    let keep_small =
        choice.estimate.tuning.room == Room::Tight || analyses.function[choice.scalar.latch].hints.keep_small;
    LoopHints { keep_rolled: true, keep_small, ..LoopHints::default() }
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

/// Emits a copy of the loop that stops after `args[0]` iterations, and gives the values that it carries then.
fn scalar_run(editor: &mut Editor, analyses: &Analyses, choice: &Choice, args: &[LLVMValueRef]) -> Vec<LLVMValueRef> {
    let (function, scalar, context, b) = (&analyses.function, &choice.scalar, editor.context, editor.builder);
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
        context.mark_vectorized(LLVMBuildCondBr(b, goes_on, header, after), scalar_hints(analyses, choice));
        add_incoming(left, here, args[0]);
        add_incoming(left, test, fewer);
        LLVMPositionBuilderAtEnd(b, after);
        nexts
    }
}
