//! Runs `lathe-vectorize` and the passes that show its plans on one function.

use super::{alignment::align_moved_loops, emit::Editor, fast_path, queries::Queries, run::Run};
use crate::ir::Loop;
use crate::plan::Dot;
use crate::report::{Decision, Outcome};
use crate::vectorize::{Environment, Verdict, decide};
use std::collections::BTreeMap;

pub fn verdicts(run: &Run) -> BTreeMap<Loop, Verdict> {
    let queries = Queries::new(run.context, &run.map);
    let has_loops = run.analyses.loops.iter().next().is_some();
    let work = || decide(&Environment::new(&run.analyses, run.options, &queries, &queries));
    has_loops.then(|| run.decide(work)).flatten().unwrap_or_default()
}

fn decision(run: &Run, id: Loop, verdict: &Verdict) -> Decision {
    match verdict {
        Verdict::Vectorized(choice) => {
            let plan = run.options.report.is_some().then(|| Dot(&choice.plan, &choice.summary()).to_string());
            Decision { plan, ..Decision::new(id, Outcome::Transformed, choice.summary()) }
        }
        Verdict::Refused(refusal) => {
            let missed = Decision::new(id, Outcome::Missed, format!("loop not vectorized: {}", refusal.reason));
            Decision { place: refusal.place, ..missed }
        }
        Verdict::Failed(cause) => Decision::new(id, Outcome::Failed, cause),
    }
}

/// Like the two below, returns whether the function changed.
pub fn run(run: &mut Run) -> bool {
    let verdicts = verdicts(run);
    let mut advice = run.announcer().advice(&verdicts);
    let advised = |(&id, verdict)| Decision { advice: advice.remove(&id), ..decision(run, id, verdict) };
    let decisions: Vec<_> = verdicts.iter().rev().map(advised).collect();
    run.announcer().announce(c"lathe-vectorize", &decisions);
    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    let mut changed = false;
    // An outer loop's fast path may copy an inner loop, which has to be as it was imported.
    for verdict in verdicts.values().rev() {
        if let Verdict::Vectorized(choice) = verdict {
            fast_path::emit(&mut editor, &run.analyses, choice);
            changed = true;
        }
    }
    align_moved_loops(&mut editor, &run.analyses, |id| matches!(verdicts.get(&id), Some(Verdict::Vectorized(_))))
        || changed
}

/// To standard error, as LLVM's printers do.
pub fn print_plans(run: &Run) -> bool {
    for (&id, verdict) in verdicts(run).iter().rev() {
        eprintln!(
            "loop {:#018x} in {}: {}",
            run.analyses.loop_id(id),
            run.analyses.demangled_name(),
            decision(run, id, verdict).message
        );
        if let Verdict::Vectorized(choice) = verdict {
            eprintln!("estimated speed-up: {:.1}\n{}", choice.estimate.speed_up, choice.plan);
        }
    }
    false
}

/// To standard output, one graph for each vectorized loop.
pub fn print_graphs(run: &Run) -> bool {
    for verdict in verdicts(run).values().rev() {
        if let Verdict::Vectorized(choice) = verdict {
            print!("{}", Dot(&choice.plan, &format!("{}: {}", run.analyses.demangled_name(), choice.summary())));
        }
    }
    false
}
