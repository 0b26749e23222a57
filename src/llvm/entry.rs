//! The function passes as the shim sees them: named, configured once, and run on each function.

use super::ffi::{Host, Severity};
use super::run::{Run, give_up};
use super::{
    abandon::abandon,
    constants::Context,
    handle::{Function, Text},
    import::import,
};
use crate::analysis::Analyses;
use crate::contain::contain;
use crate::options::{ENVIRONMENT_VARIABLE, OptionError, Options};
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
enum Pass {
    #[strum(serialize = "lathe-vectorize")]
    Vectorize,
    #[strum(serialize = "print<lathe-plan>")]
    PrintPlan,
    #[strum(serialize = "dot-lathe-plan")]
    DotPlan,
    #[strum(serialize = "lathe-dispatch")]
    Dispatch,
    #[strum(serialize = "lathe-nest")]
    Nest,
    #[strum(serialize = "lathe-simplify")]
    Simplify,
    #[strum(serialize = "print<lathe-scev>")]
    PrintScev,
    #[strum(serialize = "lathe-verify")]
    Verify,
}

/// One pass in one pipeline.
pub struct Job {
    pass: Pass,
    options: Result<Options, OptionError>,
    has_complained: Cell<bool>,
    has_recorded_calls: Cell<bool>,
}

impl Job {
    /// Reads `name` or `name<parameters>`.
    fn new(spelling: &str) -> Option<Self> {
        let with_parameters = || {
            let (name, parameters) = spelling.strip_suffix('>')?.rsplit_once('<')?;
            Some((name.parse().ok()?, parameters))
        };
        let (pass, parameters) = spelling.parse().ok().map(|pass| (pass, "")).or_else(with_parameters)?;
        let environment = std::env::var_os(ENVIRONMENT_VARIABLE).unwrap_or_default();
        let options = Options::parse(&environment.to_string_lossy(), parameters);
        Some(Self { pass, options, has_complained: Cell::new(false), has_recorded_calls: Cell::new(false) })
    }

    /// Returns whether the function changed.
    fn run(&self, context: Context) -> bool {
        let options = match &self.options {
            Ok(options) => options,
            Err(error) => {
                if !self.has_complained.replace(true) {
                    context.complain(Severity::Error, &error.to_string());
                }
                return false;
            }
        };
        let folder = options.report.as_deref().filter(|_| self.pass == Pass::Vectorize);
        if let Some(folder) = folder.filter(|_| !self.has_recorded_calls.replace(true)) {
            context.record_calls(folder);
        }
        let makes_vectors = matches!(self.pass, Pass::Nest | Pass::Vectorize);
        if self.pass == Pass::Simplify && options.no_simplify || makes_vectors && options.no_vectorize {
            return false;
        }
        let has_loops = || super::ffi::lathe_has_loops(context.host);
        if matches!(self.pass, Pass::Dispatch | Pass::Nest | Pass::Simplify | Pass::Vectorize) && !has_loops() {
            return false;
        }
        let is_dispatching = self.pass == Pass::Dispatch && !options.no_dispatch && !options.no_vectorize;
        let levels = if is_dispatching { super::dispatch::levels(context) } else { Vec::new() };
        if self.pass == Pass::Dispatch && levels.is_empty() {
            return false;
        }
        let imported = contain(|| {
            let (function, map) = import(context);
            Run { context, options, analyses: Analyses::new(function), map }
        });
        let Ok(mut run) = imported.map_err(|panic| give_up(context, options, &panic)) else { return false };
        let changed = options.selects_function(&run.analyses)
            && match self.pass {
                Pass::Simplify => super::simplify::run(&mut run),
                Pass::Dispatch => super::dispatch::run(&mut run, &levels),
                Pass::PrintScev => super::scev::print(&run),
                Pass::Nest => super::nest::run(&mut run),
                Pass::Vectorize => super::vectorize::run(&mut run),
                Pass::PrintPlan => super::vectorize::print_plans(&run),
                Pass::DotPlan => super::vectorize::print_graphs(&run),
                Pass::Verify => super::verify::run(run),
            };
        if changed && options.verify {
            super::verify::check_output(context);
        }
        changed
    }
}

/// What is wrong with the options of the pass with this spelling, if it is one of these.
pub fn option_error(spelling: &str) -> Option<OptionError> {
    Job::new(spelling)?.options.err()
}

#[unsafe(no_mangle)]
extern "C" fn lathe_job_new(name: Text) -> Option<Box<Job>> {
    Job::new(&name.read()).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn lathe_job_free(_: Box<Job>) {}

#[unsafe(no_mangle)]
extern "C" fn lathe_job_needs_rotation(job: &Job) -> bool {
    matches!(job.pass, Pass::Dispatch | Pass::Nest | Pass::Vectorize | Pass::PrintPlan | Pass::DotPlan)
        || job.pass == Pass::Verify && job.options.as_ref().is_ok_and(|options| !options.no_vectorize)
}

#[unsafe(no_mangle)]
extern "C" fn lathe_environment_asks_to_verify() -> bool {
    Job::new("lathe-verify").is_some_and(|job| job.options.is_ok_and(|options| options.verify))
}

#[unsafe(no_mangle)]
extern "C" fn lathe_job_leaves_dead_code(job: &Job) -> bool {
    job.pass == Pass::Simplify && !job.options.as_ref().is_ok_and(|options| options.check_scev)
}

#[unsafe(no_mangle)]
extern "C" fn lathe_job_run(job: &Job, host: Host, function: Function) -> bool {
    let context = Context::new(host, function);
    contain(|| job.run(context)).unwrap_or_else(|panic| {
        let message = format!("fatal error while changing a function: {panic}");
        // SAFETY: this is the end of the pass.
        unsafe { abandon(context.module, Some(function), &message) };
        true
    })
}
