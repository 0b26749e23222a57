//! Tells the user: remarks, warnings and errors through LLVM's channel, and report records.

use super::constants::Context;
use super::ffi::{self, Severity};
use super::handle::{Text, present};
use super::import::ValueMap;
use super::metadata::source_locations;
use super::queries::Queries;
use super::source::{counts, extent, location_of};
use crate::analysis::Analyses;
use crate::contain::contain;
use crate::ir::Loop;
use crate::options::Options;
use crate::report::{Decision, FORMAT_VERSION, LoopRecord, Outcome, Record};
use crate::vectorize::Verdict;
use crate::vectorize::advice::{Adviser, Language};
use llvm_sys::prelude::*;
use std::{collections::BTreeMap, ffi::CStr, path::Path, ptr::null_mut};

impl Context {
    pub fn complain(self, severity: Severity, message: &str) {
        let message = format!("lathe: {message}");
        // SAFETY: warnings and errors use neither the pass's name nor a place.
        unsafe { ffi::lathe_diagnose(self.host, severity, c"".as_ptr(), Text::new(&message), None, null_mut()) }
    }

    /// Once for a module.
    pub fn record_calls(self, folder: &Path) {
        let calls = self.library_calls();
        if !calls.is_empty() {
            self.save(Record { pass: "calls", calls, ..Record::default() }, folder);
        }
    }

    fn save(self, record: Record, folder: &Path) {
        let module = self.module.inkwell().get_source_file_name().to_string_lossy().into_owned();
        if let Err(error) = (Record { version: FORMAT_VERSION, module: &module, ..record }).save(folder) {
            self.complain(Severity::Error, &format!("cannot write a report in {}: {error}", folder.display()));
        }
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
        let (context, analyses, map) = (self.context, self.analyses, self.map);
        let loops = decisions.iter().map(|decision| LoopRecord {
            id: format!("{:#018x}", analyses.loop_id(decision.target)),
            outcome: decision.outcome,
            message: &decision.message,
            advice: decision.advice.as_deref(),
            locations: source_locations(self.location(decision)),
            plan: decision.plan.as_deref(),
            extent: extent(analyses, map, decision.target, loop_location(context, analyses, map, decision.target)),
            counts: counts(context, analyses, map, decision.target),
        });
        let record = Record {
            pass: &pass.to_string_lossy(),
            function: self.function_name(),
            symbol: &analyses.function.name,
            callers: context.callers(),
            loops: loops.collect(),
            ..Record::default()
        };
        context.save(record, folder);
    }

    /// Advice takes several times as long as the verdicts did, so there is none unless somebody will read it.
    pub fn advice(&self, verdicts: &BTreeMap<Loop, Verdict>) -> BTreeMap<Loop, String> {
        let Self { context, analyses, map, options } = *self;
        if options.report.is_none() && !ffi::lathe_shows_misses(context.host, Text::new("lathe-vectorize")) {
            return BTreeMap::new();
        }
        let queries = Queries::new(context, map);
        let adviser = Adviser { analyses, options, target: &queries, aliasing: &queries, source: context.source(map) };
        contain(|| adviser.advise(verdicts)).unwrap_or_else(|panic| {
            context.complain(Severity::Warning, &format!("internal error, so a function gets no advice: {panic}"));
            BTreeMap::new()
        })
    }

    /// Only the language tells the `_` that ends an external Fortran procedure's symbol from part of a name.
    fn function_name(&self) -> String {
        let name = self.analyses.demangled_name();
        let is_external =
            self.context.language() == Language::Fortran && !self.analyses.function.name.starts_with("_Q");
        name.strip_suffix('_').filter(|_| is_external).unwrap_or(&name).to_owned()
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
                Some(header),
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
