//! Runs `lathe-nest` on one function.

use super::handle::{Builder, block_before, replace_predecessor, terminator};
use super::{emit::Editor, metadata::RESTRUCTURED, queries::Queries, run::Run};
use crate::analysis::Analyses;
use crate::ir::{Loop, Op};
use crate::nest::{Choice, Verdict, decide, exit_of};
use crate::report::{Decision, Outcome};
use crate::{contain::contain, verify};
use std::collections::BTreeMap;

/// Changes nothing and announces nothing. No restructured nest is inside another.
fn verdicts(run: &Run) -> BTreeMap<Loop, Verdict> {
    let queries = Queries::new(run.context, &run.map);
    let mut verdicts = run.decide(|| decide(&run.analyses, run.options, &queries, &queries)).unwrap_or_default();
    for (&id, verdict) in &mut verdicts {
        if let Verdict::Restructured(choice) = verdict
            && let Err(fault) = contain(|| verify::nest::check(&run.analyses, id, choice, run.options.verify)).flatten()
        {
            *verdict = Verdict::Failed(fault);
        }
    }
    verdicts
}

fn decision(id: Loop, verdict: &Verdict) -> Decision {
    match verdict {
        Verdict::Restructured(choice) => Decision::new(id, Outcome::Transformed, choice.summary()),
        Verdict::Refused(refusal) => {
            let missed = Decision::new(id, Outcome::Missed, format!("nest not restructured: {}", refusal.reason));
            Decision { place: refusal.place, ..missed }
        }
        Verdict::Failed(cause) => Decision::new(id, Outcome::Failed, cause),
    }
}

/// Returns whether the function changed.
pub fn run(run: &mut Run) -> bool {
    let verdicts = verdicts(run);
    let is_told = |verdict: &Verdict| {
        run.options.force || !matches!(verdict, Verdict::Refused(refusal) if refusal.reason.is_commonplace())
    };
    let decisions: Vec<_> =
        verdicts.iter().rev().filter(|entry| is_told(entry.1)).map(|(&id, verdict)| decision(id, verdict)).collect();
    run.announcer().announce(c"lathe-nest", &decisions);
    let chosen = verdicts.iter().filter_map(|(&id, verdict)| match verdict {
        Verdict::Restructured(choice) => Some((id, choice)),
        _ => None,
    });
    let choices = Vec::from_iter(chosen);
    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    editor.add_counters(&run.analyses, choices.iter().map(|(_, choice)| &choice.code));
    choices.iter().for_each(|(id, choice)| emit(&mut editor, &run.analyses, *id, choice));
    !choices.is_empty()
}

/// Puts the new code between the loop's preheader and the loop.
fn emit(editor: &mut Editor, analyses: &Analyses, id: Loop, choice: &Choice) {
    let (function, loops) = (&analyses.function, &analyses.loops);
    let ends = loops[id].preheader.zip(loops[id].latch).zip(exit_of(analyses, id));
    let ((preheader, latch), exit) = ends.expect("a nest has one way in and one ordinary way out");
    let [preheader, header, latch] = [preheader, loops[id].header, latch].map(|block| editor.map.blocks[block]);
    for inner in loops.iter().filter(|&inner| loops.encloses(id, inner)).filter_map(|inner| loops[inner].latch) {
        let back_edge = editor.host_value(function.terminator(inner));
        editor.context.mark_loop(back_edge, RESTRUCTURED);
    }
    editor.confine_scopes(&loops[id].blocks);
    terminator(preheader).erase();
    let mut way_in = None;
    editor.emit(&choice.code, preheader, header, terminator(latch).location(), |editor, _, inst, args| {
        if choice.code[inst].op == Op::Finish {
            return editor.leave_to(exit, args);
        }
        way_in = Some(editor.builder.block());
        editor.builder.jump(header)
    });
    // Where nothing needs a test, the loop gets a predecessor that nothing reaches.
    let from = way_in.unwrap_or_else(|| {
        let block = block_before(header, "");
        Builder::at_end_of(block).jump(header);
        block
    });
    replace_predecessor(header, preheader, from);
}
