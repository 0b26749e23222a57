//! What each function pass starts from.

use super::{constants::Context, diagnostics::Announcer, ffi::Severity, import::ValueMap};
use crate::analysis::Analyses;
use crate::contain::contain;
use crate::options::Options;

/// A pass's view of one function.
pub struct Run<'a> {
    pub context: Context,
    pub options: &'a Options,
    pub analyses: Analyses,
    pub map: ValueMap,
}

impl Run<'_> {
    pub fn announcer(&self) -> Announcer<'_> {
        Announcer { context: self.context, analyses: &self.analyses, map: &self.map, options: self.options }
    }

    /// Runs an analysis. If it panics the user is told, and the function must be left alone.
    pub fn decide<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        contain(work).map_err(|panic| give_up(self.context, self.options, &panic)).ok()
    }
}

pub fn give_up(context: Context, options: &Options, panic: &str) {
    let severity = if options.verify { Severity::Error } else { Severity::Warning };
    context.complain(severity, &format!("internal error, so a function is left as it was: {panic}"));
}
