//! What the module says about the program's source, for reports and advice.

use super::handle::{Function, Text, Value};
use super::{constants::Context, ffi, import::ValueMap, metadata::source_locations};
use crate::analysis::{Analyses, demangle};
use crate::ir::{Block, Loop};
use crate::report::{Call, Counts, Extent, SourceLocation};
use crate::vectorize::advice::{Language, Source};
use inkwell::values::AsValueRef;
use itertools::Itertools;
use llvm_sys::{core::*, prelude::*};
use std::iter::successors;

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
        let producers = self.module.inkwell().get_global_metadata("llvm.ident").into_iter().map(|node| {
            // SAFETY: in valid IR each of these is a node of one string.
            unsafe { Text::fetch(|size| LLVMGetMDString(LLVMGetOperand(node.as_value_ref(), 0), size)) }
        });
        producers.map(language).all_equal_value().unwrap_or(Language::Unknown)
    }

    pub fn source(self, map: &ValueMap) -> Source {
        let (triple, is_parameter) = (self.module.triple(), |value: Value| value.is(LLVMIsAArgument));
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
        let calls = successors(only_call(self.function), |&call| only_call(call.function()));
        calls.take(MAX_CALLERS).filter_map(location_of).flat_map(source_locations).collect()
    }

    /// rustc compiles a generic function of its library in another module than the code that asked for it.
    pub fn library_calls(self) -> Vec<Call> {
        if !matches!(self.language(), Language::StableRust | Language::NightlyRust) {
            return Vec::new();
        }
        let call = |function: Function| {
            let call = only_call(function)?;
            let (callee, caller) = (function.value().name(), call.function().value().name());
            Some(Call { callee, caller, locations: source_locations(location_of(call)?) })
        };
        self.module
            .functions()
            .filter(|function| is_of_rust_library(&function.value().name()))
            .filter_map(call)
            .collect()
    }
}

fn is_of_rust_library(symbol: &str) -> bool {
    ["alloc::", "core::", "std::"].iter().any(|root| demangle(symbol).trim_start_matches('<').starts_with(root))
}

/// Unrolling makes several calls of one in the source.
fn only_call(function: Function) -> Option<Value> {
    let mut users = function.value().users();
    let first = users.next()?;
    let place = location_of(first)?;
    users.all(|user| location_of(user) == Some(place)).then_some(first)
}

pub fn location_of(inst: Value) -> Option<LLVMMetadataRef> {
    inst.location().filter(|location| location.get_line() != 0).map(|location| location.as_mut_ptr())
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
        ffi::lathe_profiled_runs(context.host, map.blocks[block], &mut runs).then_some(runs)
    };
    let work = |block| Some(runs(block)?.saturating_mul(analyses.function[block].insts.len() as u64));
    Some(Counts {
        iterations: runs(analyses.loops[target].header)?,
        instructions: own_blocks(analyses, target).filter_map(work).fold(0, u64::saturating_add),
    })
}
