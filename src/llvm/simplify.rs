//! Runs `lathe-simplify` on one function.

use super::emit::{Editor, add_incoming};
use super::entry::Run;
use super::ffi::{self, Severity};
use crate::analysis::scev::Scev;
use crate::ir::{Block, Function, Value};
use crate::simplify::{self, Change};
use crate::verify;
use itertools::Itertools;
use llvm_sys::{core::*, debuginfo::LLVMInstructionGetDebugLoc, prelude::*};

pub fn run(run: &mut Run) -> bool {
    if run.options.check_scev {
        return super::scev::instrument(run);
    }
    let decided = run.decide(|| {
        let mut scev = Scev::new(&run.analyses);
        let simplification = simplify::decide(&mut scev, run.options);
        let checked = if run.options.verify { verify::scev::check(&mut scev) } else { Ok(()) };
        checked.map(|()| simplification)
    });
    let complain = |failure: String| run.context.complain(Severity::Error, &failure);
    let Some(Ok(simplification)) = decided.map(|checked| checked.map_err(complain)) else { return false };
    run.announcer().announce(c"lathe-simplify", &simplification.decisions);

    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    editor.add_counters(&run.analyses, simplification.changes.iter().map(Change::fragment));
    // Final values first: they go in front of the old instructions, and so behind any new code that used them.
    let order = simplification.changes.iter().sorted_by_key(|change| !matches!(change, Change::FinalValue { .. }));
    order.for_each(|change| editor.apply(change));
    simplification.nests.iter().for_each(|&nest| editor.flatten(nest));
    !simplification.decisions.is_empty()
}

impl Editor<'_> {
    fn apply(&mut self, change: &Change) {
        match *change {
            Change::Condition { block, ref fragment } => {
                let branch = self.host.terminator(block);
                let condition = self.splice(fragment, branch)[0];
                // SAFETY: the terminator is a conditional branch.
                unsafe { LLVMSetCondition(self.host_value(branch), condition) }
            }
            Change::Step { phi, latch, ref fragment } => {
                let next = self.splice(fragment, self.host.terminator(latch))[0];
                let (phi, latch) = (self.host_value(phi), self.end_of(latch));
                // SAFETY: a phi's operands are its incoming values, in their order.
                unsafe {
                    let edges = (0..LLVMCountIncoming(phi)).filter(|&edge| LLVMGetIncomingBlock(phi, edge) == latch);
                    edges.for_each(|edge| LLVMSetOperand(phi, edge, next));
                }
            }
            Change::FinalValue { phi, ref fragment } => {
                let first = self.first_after_phis(phi);
                let value = self.splice(fragment, first)[0];
                // SAFETY: both have the same type, and no phi of the same block uses this one.
                unsafe { LLVMReplaceAllUsesWith(self.host_value(phi), value) };
                self.map.values[phi] = Some(value);
            }
            Change::Bypass { preheader, ref blocks, ref edges, ref fragment } => {
                self.confine_scopes(blocks);
                self.bypass(preheader, edges, fragment);
            }
        }
    }

    /// The block that now holds the terminator of `block`.
    pub(super) fn end_of(&mut self, block: Block) -> LLVMBasicBlockRef {
        // SAFETY: a terminator is an instruction in a block.
        unsafe { LLVMGetInstructionParent(self.host_value(self.host.terminator(block))) }
    }

    fn first_after_phis(&self, phi: Value) -> Value {
        let block = self.host[phi].block.expect("a phi is in a block");
        // SAFETY: mapped values are live. A step of a split address is unmapped, or may be a constant.
        let exists = |inst: &Value| self.map.values[*inst].is_some_and(|v| !unsafe { LLVMIsAInstruction(v) }.is_null());
        let rest = &self.host[block].insts[self.host.phis(block).count()..];
        rest.iter().copied().find(exists).expect("a block has a terminator")
    }

    fn bypass(&mut self, preheader: Block, edges: &[(Block, Block)], fragment: &Function) {
        let jump = self.host_value(self.host.terminator(preheader));
        // SAFETY: `jump` is an instruction; the jump that the split adds is replaced by the fragment,
        // whose results have the types of the phis that they go to.
        unsafe {
            let (head, entry) = (LLVMGetInstructionParent(jump), ffi::lathe_split_block(jump));
            LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
            self.emit(fragment, head, entry, LLVMInstructionGetDebugLoc(jump), |editor, _, _, results| {
                let Some((&way, values)) = results.split_first() else { return LLVMBuildBr(editor.builder, entry) };
                let (_, to) = edges[LLVMConstIntGetZExtValue(way) as usize];
                let (from, exit) = (LLVMGetInsertBlock(editor.builder), editor.map.blocks[to]);
                for (phi, &value) in editor.host.phis(to).zip(values) {
                    add_incoming(editor.host_value(phi), from, value);
                }
                LLVMBuildBr(editor.builder, exit)
            });
        }
    }
}
