//! Makes one loop of a nest, by sending both back edges through one new latch.

use super::emit::{Editor, add_incoming};
use super::ffi;
use super::import::present;
use crate::simplify::Nest;
use llvm_sys::{core::*, prelude::*};
use std::{iter::successors, ptr::null_mut};

impl Editor<'_> {
    /// Does nothing if other changes have put code between the two headers.
    pub(super) fn flatten(&mut self, nest: Nest) {
        let [top, inner] = nest.headers.map(|block| self.map.blocks[block]);
        let [outer_latch, inner_latch] = nest.latches.map(|block| self.end_of(block));
        let (b, loop_id) = (self.builder, self.context.metadata_kind("llvm.loop"));
        // SAFETY: each header has one way in and one back edge, and the outer one has just been seen to hold only phis.
        // So a value that enters the inner loop is one of those, or comes from before the nest. Every phi is given a
        // value for each of its edges, and the old ones are erased only once they have no uses.
        unsafe {
            let phis = |block| {
                let all =
                    successors(present(LLVMGetFirstInstruction(block)), |&inst| present(LLVMGetNextInstruction(inst)));
                all.take_while(|&inst| !LLVMIsAPHINode(inst).is_null()).collect::<Vec<_>>()
            };
            let edge = |phi, from| (0..LLVMCountIncoming(phi)).find(|&edge| LLVMGetIncomingBlock(phi, edge) == from);
            let incoming = |phi, from| LLVMGetIncomingValue(phi, edge(phi, from).expect("the block is a predecessor"));
            let (outer_phis, inner_phis, jump) = (phis(top), phis(inner), LLVMGetBasicBlockTerminator(top));
            let Some(&last) = outer_phis.last() else { return };
            if LLVMGetNextInstruction(last) != jump || LLVMGetSuccessor(jump, 0) != inner {
                return;
            }
            let entry = LLVMGetIncomingBlock(last, u32::from(LLVMGetIncomingBlock(last, 0) == outer_latch));

            let latch = LLVMInsertBasicBlockInContext(self.context.llvm, inner, c"lathe.latch".as_ptr());
            let merge = |from_outer: LLVMValueRef, from_inner| {
                LLVMPositionBuilderAtEnd(b, latch);
                let phi = LLVMBuildPhi(b, LLVMTypeOf(from_outer), c"".as_ptr());
                add_incoming(phi, outer_latch, from_outer);
                add_incoming(phi, inner_latch, from_inner);
                phi
            };
            let lift = |&phi: &LLVMValueRef| {
                let start = incoming(phi, top);
                let by = |from| if outer_phis.contains(&start) { incoming(start, from) } else { start };
                let next = merge(by(outer_latch), incoming(phi, inner_latch));
                LLVMPositionBuilderBeforeInstrAndDbgRecords(b, jump);
                let lifted = LLVMBuildPhi(b, LLVMTypeOf(phi), c"".as_ptr());
                add_incoming(lifted, entry, by(entry));
                add_incoming(lifted, latch, next);
                lifted
            };
            let lifted: Vec<_> = inner_phis.iter().map(lift).collect();
            for &phi in &outer_phis {
                let back = edge(phi, outer_latch).expect("the latch is a predecessor");
                LLVMSetOperand(phi, back, merge(LLVMGetIncomingValue(phi, back), phi));
            }
            inner_phis.iter().zip(lifted).for_each(|(&old, new)| LLVMReplaceAllUsesWith(old, new));
            inner_phis.into_iter().for_each(|phi| LLVMInstructionEraseFromParent(phi));
            ffi::lathe_replace_predecessor(top, outer_latch, latch);

            for (from, header) in [(outer_latch, top), (inner_latch, inner)] {
                let back_edge = LLVMGetBasicBlockTerminator(from);
                (0..LLVMGetNumSuccessors(back_edge))
                    .filter(|&edge| LLVMGetSuccessor(back_edge, edge) == header)
                    .for_each(|edge| LLVMSetSuccessor(back_edge, edge, latch));
                LLVMSetMetadata(back_edge, loop_id, null_mut());
            }
            LLVMPositionBuilderAtEnd(b, latch);
            LLVMBuildBr(b, top);
        }
    }
}
