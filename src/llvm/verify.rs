//! Runs `lathe-verify` on one function, and LLVM's verifier on what the other passes leave.

use super::{constants::Context, ffi::Severity, run::Run, vectorize::verdicts};
use crate::analysis::scev::Scev;
use crate::options::Options;
use crate::report::{Decision, Outcome};
use crate::vectorize::Verdict;
use crate::verify;

/// Changes nothing, and so returns `false`.
pub fn run(run: Run) -> bool {
    let options = Options { verify: true, ..run.options.clone() };
    let run = Run { options: &options, ..run };
    let check_scev = |()| if options.no_simplify { Ok(()) } else { verify::scev::check(&mut Scev::new(&run.analyses)) };
    if let Some(Err(fault)) = run.decide(|| verify::flow::check(&run.analyses).and_then(check_scev)) {
        run.context.complain(Severity::Error, &format!("internal error: {fault}"));
    } else if !options.no_vectorize {
        let failures = verdicts(&run).into_iter().filter_map(|(id, verdict)| match verdict {
            Verdict::Failed(cause) => Some(Decision::new(id, Outcome::Failed, cause)),
            _ => None,
        });
        run.announcer().announce(c"lathe-verify", &Vec::from_iter(failures));
    }
    false
}

pub fn check_output(context: Context) {
    if !context.function.0.verify(true) {
        context.complain(Severity::Error, "internal error: LLVM's verifier rejects a changed function, as shown above");
    }
}
