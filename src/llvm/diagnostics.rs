//! Tells the user: remarks, warnings and errors through LLVM's channel, and report records.

use super::constants::Context;
use super::ffi::{self, Severity, Text};
use super::import::{ValueMap, present};
use super::metadata::source_locations;
use crate::analysis::Analyses;
use crate::ir::Loop;
use crate::options::Options;
use crate::report::{Decision, LoopRecord, Outcome, Record};
use llvm_sys::{core::*, debuginfo::*, prelude::*};
use std::{ffi::CStr, ptr::null_mut};

impl Context {
    pub fn complain(self, severity: Severity, message: &str) {
        let message = format!("lathe: {message}");
        // SAFETY: warnings and errors use neither the pass's name nor a place.
        unsafe { ffi::lathe_diagnose(self.host, severity, c"".as_ptr(), Text::new(&message), null_mut(), null_mut()) }
    }
}

/// Must be used before the function is changed, while the map still holds.
pub struct Announcer<'a> {
    pub context: Context,
    pub analyses: &'a Analyses,
    pub map: &'a ValueMap,
    pub options: &'a Options,
}

impl Announcer<'_> {
    /// `pass` is kept by LLVM, so it is static.
    pub fn announce(&self, pass: &'static CStr, decisions: &[Decision]) {
        decisions.iter().for_each(|decision| self.remark(pass, decision));
        let Some(folder) = self.options.report.as_deref().filter(|_| !decisions.is_empty()) else { return };
        // SAFETY: the module is live.
        let module = unsafe { Text::fetch(|size| LLVMGetSourceFileName(self.context.module, size)) };
        let loops = decisions.iter().map(|decision| LoopRecord {
            id: format!("{:#018x}", self.analyses.loop_id(decision.target)),
            outcome: decision.outcome,
            message: &decision.message,
            advice: decision.advice.as_deref(),
            locations: source_locations(self.location(decision)),
            plan: decision.plan.as_deref(),
        });
        if let Err(error) = Record::new(&pass.to_string_lossy(), &module, self.analyses, loops.collect()).save(folder) {
            self.context.complain(Severity::Error, &format!("cannot write a report in {}: {error}", folder.display()));
        }
    }

    fn remark(&self, pass: &'static CStr, decision: &Decision) {
        let message = decision.advice.iter().fold(decision.message.clone(), |text, advice| format!("{text}; {advice}"));
        let severity = match decision.outcome {
            Outcome::Transformed => Severity::Passed,
            Outcome::Missed => Severity::Missed,
            Outcome::Failed => {
                let severity = if self.options.verify { Severity::Error } else { Severity::Warning };
                let name = self.analyses.demangled_name();
                return self
                    .context
                    .complain(severity, &format!("internal error, so a loop in {name} is left as it was: {message}"));
            }
        };
        let header = self.map.blocks[self.analyses.loops[decision.target].header];
        // SAFETY: the header is a block of the function, and the location is one of its own or null.
        unsafe {
            ffi::lathe_diagnose(
                self.context.host,
                severity,
                pass.as_ptr(),
                Text::new(&message),
                header,
                self.location(decision),
            )
        }
    }

    fn location(&self, decision: &Decision) -> LLVMMetadataRef {
        let own = decision.place.and_then(|place| location_of(self.map.values[place]?));
        own.unwrap_or_else(|| loop_location(self.context, self.analyses, self.map, decision.target))
    }
}

/// The loop's place in the source, or null.
pub fn loop_location(context: Context, analyses: &Analyses, map: &ValueMap, target: Loop) -> LLVMMetadataRef {
    let (function, data) = (&analyses.function, &analyses.loops[target]);
    let terminator = |block| map.values[function.terminator(block)];
    let marked = data.latch.and_then(|latch| present(context.loop_start(terminator(latch)?)));
    let branches = data.latch.into_iter().chain(data.preheader).chain(data.blocks.iter().copied());
    marked.or_else(|| branches.filter_map(terminator).find_map(location_of)).unwrap_or(null_mut())
}

fn location_of(inst: LLVMValueRef) -> Option<LLVMMetadataRef> {
    // SAFETY: the location is read only from an instruction, and its line only if there is one.
    unsafe {
        let location = present(LLVMInstructionGetDebugLoc(present(LLVMIsAInstruction(inst))?))?;
        (LLVMDILocationGetLine(location) != 0).then_some(location)
    }
}
