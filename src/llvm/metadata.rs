//! Loop metadata, branch weights and debug locations.

use super::constants::Context;
use super::ffi;
use super::handle::release::is_debug_location;
use super::handle::{Text, Value};
use crate::ir::LoopHints;
use crate::report::SourceLocation;
use inkwell::values::{AsValueRef, MetadataValue};
use llvm_sys::{core::*, debuginfo::*, prelude::*};
use smallvec::SmallVec;

/// Loop properties. Lathe has put faster code in front of a fallback, and leaves the loop itself to LLVM.
pub const FALLBACK: &str = "lathe.loop.fallback";
pub const STARTED: &str = "lathe.loop.started";
/// The loop runs only where the tests before a restructured nest fail.
pub const RESTRUCTURED: &str = "lathe.restructured";

impl Context {
    pub fn metadata_kind(self, name: &str) -> u32 {
        self.llvm.get_kind_id(name)
    }

    /// The operands of the instruction's metadata of this kind.
    fn attachment(self, inst: Value, kind: &str) -> Vec<LLVMValueRef> {
        // Most have no metadata, and need not have the kind looked up.
        let inst = Some(inst.instruction()).filter(|inst| inst.has_metadata());
        let node = inst.and_then(|inst| inst.get_metadata(self.metadata_kind(kind)));
        node.map(|node| operands(node.as_value_ref())).unwrap_or_default()
    }

    fn number(self, operand: LLVMValueRef) -> Option<u32> {
        self.import_constant(operand)?.to_u64()?.try_into().ok()
    }

    pub fn loop_hints(self, latch: Value) -> LoopHints {
        let mut hints = LoopHints::default();
        for property in self.attachment(latch, "llvm.loop").into_iter().skip(1).filter(|&node| !is_location(node)) {
            let property = operands(property);
            let Some(&name) = property.first() else { continue };
            let number = property.get(1).and_then(|&operand| self.number(operand));
            match string(name).trim_start_matches("llvm.loop.") {
                "mustprogress" => hints.must_progress = true,
                "isvectorized" => hints.is_vectorized |= number != Some(0),
                FALLBACK => (hints.is_vectorized, hints.is_fallback) = (true, true),
                "align" => hints.is_aligned = true,
                STARTED => hints.is_started = true,
                "vectorize.enable" => hints.vectorize = number.map(|enable| enable != 0),
                "disable_nonforced" => hints.vectorize = hints.vectorize.or(Some(false)),
                "vectorize.width" => hints.width = number,
                "interleave.count" => hints.interleave = number,
                RESTRUCTURED => hints.is_restructured = true,
                "unroll.disable" => hints.keep_small = true,
                // These only promise something.
                "parallel_accesses" | "peeled.count" | "estimated_trip_count" | "unswitch.partial.disable" => {}
                _ => hints.has_others = true,
            }
        }
        // As in LLVM's vectorizer, a loop that may not be unrolled is not interleaved either.
        hints.interleave = hints.interleave.or(hints.keep_small.then_some(1));
        hints
    }

    pub fn branch_weights(self, terminator: Value) -> SmallVec<[u32; 2]> {
        match &self.attachment(terminator, "prof")[..] {
            [name, rest @ ..] if string(*name) == "branch_weights" => {
                rest.iter().filter_map(|&n| self.number(n)).collect()
            }
            _ => SmallVec::new(),
        }
    }

    fn node(self, name: &str, numbers: &[u32]) -> MetadataValue<'static> {
        let numbers = numbers.iter().map(|&number| self.llvm.i32_type().const_int(number.into(), false).into());
        self.llvm.metadata_node(&Vec::from_iter([self.llvm.metadata_string(name).into()].into_iter().chain(numbers)))
    }

    pub fn set_branch_weights(self, terminator: Value, weights: &[u32]) {
        let node = self.node("branch_weights", weights);
        terminator.instruction().set_metadata(node, self.metadata_kind("prof")).expect("it is a node");
    }

    /// Keeps LLVM's vectorizer away from the loop, and with `keep_rolled` its run-time unroller too.
    pub fn mark_vectorized(self, latch: Value, hints: LoopHints) {
        let mut added = vec![self.node("llvm.loop.isvectorized", &[1])];
        if hints.keep_small {
            added.push(self.node("llvm.loop.unroll.disable", &[]));
        } else if let Some(count) = hints.unroll {
            added.push(self.node("llvm.loop.unroll.count", &[count]));
        } else if hints.keep_rolled {
            added.push(self.node("llvm.loop.unroll.runtime.disable", &[]));
        }
        self.add_loop_properties(latch, &added);
    }

    pub fn mark_loop(self, latch: Value, property: &str) {
        self.add_loop_properties(latch, &[self.node(property, &[])]);
    }

    pub fn align_loop(self, latch: Value, bytes: u32) {
        self.add_loop_properties(latch, &[self.node("llvm.loop.align", &[bytes])]);
    }

    fn add_loop_properties(self, latch: Value, added: &[MetadataValue]) {
        assert!(latch.is(LLVMIsATerminatorInst));
        // SAFETY: each property is metadata, and the list is passed with its length.
        unsafe {
            let nodes: Vec<_> = added.iter().map(|node| LLVMValueAsMetadata(node.as_value_ref())).collect();
            ffi::lathe_add_loop_properties(latch, nodes.as_ptr(), nodes.len())
        }
    }

    /// Where the front end says that the loop starts, or null.
    pub fn loop_start(self, latch: Value) -> LLVMMetadataRef {
        let start = self.attachment(latch, "llvm.loop").into_iter().find(|&node| is_location(node));
        // SAFETY: the operand wraps metadata.
        start.map_or(std::ptr::null_mut(), |node| unsafe { LLVMValueAsMetadata(node) })
    }
}

/// The kinds of an instruction's metadata. Despite its name, LLVM's function lists the location too.
pub fn attached_kinds(inst: LLVMValueRef) -> SmallVec<[u32; 8]> {
    let mut count = 0;
    // SAFETY: `inst` is an instruction, and the list is read within its length and then freed.
    unsafe {
        let entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(inst, &mut count);
        let kinds = (0..count as u32).map(|index| LLVMValueMetadataEntriesGetKind(entries, index)).collect();
        LLVMDisposeValueMetadataEntries(entries);
        kinds
    }
}

/// A debug location, and then the calls that it was inlined through.
pub fn source_locations(mut location: LLVMMetadataRef) -> Vec<SourceLocation> {
    let mut found = Vec::new();
    while !location.is_null() {
        // SAFETY: `location` is a `DILocation`, and its file is checked before use.
        unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
            if !file.is_null() {
                found.push(SourceLocation {
                    directory: Text::fetch(|size| LLVMDIFileGetDirectory(file, size)),
                    file: Text::fetch(|size| LLVMDIFileGetFilename(file, size)),
                    line: LLVMDILocationGetLine(location),
                    column: LLVMDILocationGetColumn(location),
                });
            }
            location = LLVMDILocationGetInlinedAt(location);
        }
    }
    found
}

/// The operands of a node that are not null; none for anything else.
fn operands(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    // SAFETY: the node is checked first, and the buffer has room for all operands.
    unsafe {
        if node.is_null() || LLVMIsAMDNode(node).is_null() {
            return Vec::new();
        }
        let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
        LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
        operands.retain(|operand| !operand.is_null());
        operands
    }
}

fn string(operand: LLVMValueRef) -> String {
    // SAFETY: the function returns null for anything but a string.
    unsafe { Text::fetch(|size| LLVMGetMDString(operand, size)) }
}

fn is_location(operand: LLVMValueRef) -> bool {
    // SAFETY: the operand is checked to be a node first.
    unsafe { !LLVMIsAMDNode(operand).is_null() && is_debug_location(LLVMValueAsMetadata(operand)) }
}
