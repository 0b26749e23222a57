//! What the module says about the program's source, for reports and advice.

use super::constants::Context;
use super::ffi::{self, Text};
use super::import::{ValueMap, present};
use super::metadata::source_locations;
use crate::analysis::{Analyses, demangle};
use crate::ir::{Block, Loop};
use crate::report::{Call, Counts, Extent, SourceLocation};
use crate::vectorize::advice::{Language, Source};
use itertools::Itertools;
use llvm_sys::{core::*, debuginfo::*, prelude::*};
use std::{ffi::CStr, iter::successors, ptr::null_mut};

/// `collect` reaches its loop through fewer calls than this.
const MAX_CALLERS: usize = 4;

impl Context {
    pub fn language(self) -> Language {
        let language = |producer: String| match producer {
            _ if producer.contains("clang version") => Language::C,
            _ if producer.contains("flang version") => Language::Fortran,
            _ if producer.starts_with("rustc") && producer.contains("-nightly") => Language::NightlyRust,
            _ if producer.starts_with("rustc") => Language::StableRust,
            _ => Language::Unknown,
        };
        let name = c"llvm.ident".as_ptr();
        // SAFETY: the buffer has room for all operands, and in valid IR each of these is a node of one string.
        unsafe {
            let mut nodes = vec![null_mut(); LLVMGetNamedMetadataNumOperands(self.module, name) as usize];
            LLVMGetNamedMetadataOperands(self.module, name, nodes.as_mut_ptr());
            let producers =
                nodes.iter().map(|&node| Text::fetch(|size| LLVMGetMDString(LLVMGetOperand(node, 0), size)));
            producers.map(language).all_equal_value().unwrap_or(Language::Unknown)
        }
    }

    pub fn source(self, map: &ValueMap) -> Source {
        // SAFETY: the module is live, and its triple is a C string.
        let triple = unsafe { CStr::from_ptr(LLVMGetTarget(self.module)) }.to_string_lossy();
        // SAFETY: the map's values are live.
        let is_parameter = |value| unsafe { !LLVMIsAArgument(value).is_null() };
        Source {
            language: self.language(),
            has_libmvec: triple.starts_with("x86_64") && triple.ends_with("linux-gnu"),
            parameters: map
                .values
                .iter()
                .filter(|(_, llvm)| llvm.is_some_and(is_parameter))
                .map(|pair| pair.0)
                .collect(),
        }
    }

    /// The one place in the module that calls the function, the one that calls that, and so on.
    pub fn callers(self) -> Vec<SourceLocation> {
        let calls = successors(only_call(self.function), |&call| {
            // SAFETY: the call is in a function.
            only_call(unsafe { LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)) })
        });
        calls.take(MAX_CALLERS).filter_map(location_of).flat_map(source_locations).collect()
    }

    /// rustc compiles a generic function of its library in another module than the code that asked for it.
    pub fn library_calls(self) -> Vec<Call> {
        if !matches!(self.language(), Language::StableRust | Language::NightlyRust) {
            return Vec::new();
        }
        // SAFETY: each step is from one of the module's functions, and a call is in a function.
        unsafe {
            let name = |function| Text::fetch(|size| LLVMGetValueName2(function, size));
            let first = present(LLVMGetFirstFunction(self.module));
            let functions = successors(first, |&function| present(LLVMGetNextFunction(function)));
            let call = |function| {
                let call = only_call(function)?;
                let caller = name(LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)));
                Some(Call { callee: name(function), caller, locations: source_locations(location_of(call)?) })
            };
            functions.filter(|&function| is_of_rust_library(&name(function))).filter_map(call).collect()
        }
    }
}

fn is_of_rust_library(symbol: &str) -> bool {
    ["alloc::", "core::", "std::"].iter().any(|root| demangle(symbol).trim_start_matches('<').starts_with(root))
}

/// Unrolling makes several calls of one in the source.
fn only_call(function: LLVMValueRef) -> Option<LLVMValueRef> {
    // SAFETY: the function and its users are live, and each step is from one of its uses.
    unsafe {
        let uses = successors(present(LLVMGetFirstUse(function)), |&last| present(LLVMGetNextUse(last)));
        let mut users = uses.map(|each| LLVMGetUser(each));
        let first = users.next()?;
        let place = location_of(first)?;
        users.all(|user| location_of(user) == Some(place)).then_some(first)
    }
}

pub fn location_of(inst: LLVMValueRef) -> Option<LLVMMetadataRef> {
    // SAFETY: the location is read only from an instruction, and its line only if there is one.
    unsafe {
        let location = present(LLVMInstructionGetDebugLoc(present(LLVMIsAInstruction(inst))?))?;
        (LLVMDILocationGetLine(location) != 0).then_some(location)
    }
}

/// The blocks of the loop that are in no inner one.
fn own_blocks(analyses: &Analyses, target: Loop) -> impl Iterator<Item = Block> {
    analyses.loops[target].blocks.iter().copied().filter(move |&block| analyses.loops.innermost(block) == Some(target))
}

pub fn extent(analyses: &Analyses, map: &ValueMap, target: Loop, start: LLVMMetadataRef) -> Extent {
    let insts = own_blocks(analyses, target).flat_map(|block| &analyses.function[block].insts);
    let places = insts.filter_map(|&inst| location_of(map.values[inst]?)).unique();
    Extent::new(analyses.loops[target].depth, &source_locations(start), places.map(source_locations))
}

pub fn counts(context: Context, analyses: &Analyses, map: &ValueMap, target: Loop) -> Option<Counts> {
    let runs = |block| {
        let mut runs = 0;
        // SAFETY: the block is in the host's function, which has not been changed yet.
        unsafe { ffi::lathe_profiled_runs(context.host, map.blocks[block], &mut runs) }.then_some(runs)
    };
    let work = |block| Some(runs(block)?.saturating_mul(analyses.function[block].insts.len() as u64));
    Some(Counts {
        iterations: runs(analyses.loops[target].header)?,
        instructions: own_blocks(analyses, target).filter_map(work).fold(0, u64::saturating_add),
    })
}
