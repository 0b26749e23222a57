//! Scalar evolution in the host: its listing, its loop counters and its run-time checks.

use super::emit::{Editor, add_incoming};
use super::entry::Run;
use super::ffi::Text;
use super::import::ValueMap;
use crate::analysis::Analyses;
use crate::analysis::scev::{COUNTER_BITS, Names, Scev, counter_of};
use crate::ir::{Block, Function, Int, Loop, Op, Type, Value};
use crate::verify;
use llvm_sys::{core::*, prelude::*};
use rustc_hash::FxHashSet;

impl ValueMap {
    /// The host's name for `llvm`, or else the picture's.
    fn name(llvm: Option<LLVMValueRef>, number: impl ToString) -> String {
        // SAFETY: the value is live.
        let name = llvm.map(|llvm| unsafe { Text::fetch(|size| LLVMGetValueName2(llvm, size)) });
        name.filter(|name| !name.is_empty()).map_or_else(|| number.to_string(), |name| format!("%{name}"))
    }
}

impl Names for ValueMap {
    fn value(&self, value: Value) -> String {
        Self::name(self.values[value], value.to_string().replace('%', "v"))
    }

    fn block(&self, block: Block) -> String {
        // SAFETY: the block is live.
        Self::name(Some(unsafe { LLVMBasicBlockAsValue(self.blocks[block]) }), block)
    }
}

pub fn print(run: &Run) -> bool {
    if let Some(listing) = run.decide(|| Scev::new(&run.analyses).listing(&run.map)) {
        eprintln!("{listing}");
    }
    false
}

/// Makes the function trap where a claim about it is false.
pub fn instrument(run: &mut Run) -> bool {
    let Some(checks) = run.decide(|| verify::scev::run_time_checks(&mut Scev::new(&run.analyses))) else {
        return false;
    };
    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    editor.add_counters(&run.analyses, checks.iter().map(|check| &check.1));
    for (block, fragment) in &checks {
        editor.splice(fragment, editor.host.terminator(*block));
    }
    !checks.is_empty()
}

impl Editor<'_> {
    /// Adds the iteration numbers that the fragments use. Must come before all other edits.
    pub fn add_counters<'f>(&mut self, analyses: &Analyses, fragments: impl Iterator<Item = &'f Function>) {
        let insts = fragments.flat_map(|fragment| fragment.values.values());
        let used: FxHashSet<_> =
            insts.filter_map(|inst| if let Op::Host(value) = inst.op { Some(value) } else { None }).collect();
        for target in analyses.loops.iter().filter(|&target| used.contains(&counter_of(&analyses.function, target))) {
            self.map.values[counter_of(&analyses.function, target)] = Some(self.counter(analyses, target));
        }
    }

    fn counter(&mut self, analyses: &Analyses, target: Loop) -> LLVMValueRef {
        let (ty, header) = (Type::int(COUNTER_BITS), analyses.loops[target].header);
        let [zero, one] = [0, 1].map(|n| self.context.export_constant(&Int::new(COUNTER_BITS, n), ty));
        let latches: Vec<_> =
            self.host[header].preds.iter().filter(|&&pred| analyses.loops.contains(target, pred)).collect();
        let block = self.map.blocks[header];
        // SAFETY: the phi goes first in the header and the increment last; each edge gets one entry.
        unsafe {
            LLVMPositionBuilderBeforeInstrAndDbgRecords(self.builder, LLVMGetFirstInstruction(block));
            let phi = LLVMBuildPhi(self.builder, self.context.export_type(ty), c"iteration".as_ptr());
            LLVMPositionBuilderBefore(self.builder, LLVMGetBasicBlockTerminator(block));
            let next = LLVMBuildAdd(self.builder, phi, one, c"".as_ptr());
            for from in predecessors(block) {
                add_incoming(
                    phi,
                    from,
                    if latches.iter().any(|&&latch| self.map.blocks[latch] == from) { next } else { zero },
                );
            }
            phi
        }
    }
}

/// One per edge, those from unreachable blocks included.
fn predecessors(block: LLVMBasicBlockRef) -> Vec<LLVMBasicBlockRef> {
    use super::import::present;
    // SAFETY: the uses of a live block are walked, and a parent is asked of terminators only.
    unsafe {
        let first = present(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
        let uses = std::iter::successors(first, |&current| present(LLVMGetNextUse(current)));
        let terminators = uses.filter_map(|current| present(LLVMIsAInstruction(LLVMGetUser(current))));
        terminators.map(|terminator| LLVMGetInstructionParent(terminator)).collect()
    }
}
