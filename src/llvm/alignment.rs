//! Keeps the loops that Lathe's code has moved from losing speed by their new place.

use super::emit::Editor;
use crate::analysis::Analyses;
use crate::ir::Loop;

/// A loop this small loses up to half of its speed if it lies across two lines of code.
const TIGHT_LOOP: usize = 40;
/// The function's other loops move too. Those inside another loop, a restructured nest's among them, are worth their padding up to this size.
const TIGHT_BYSTANDER: usize = 20;
const LINE_BYTES: u32 = 64;

/// `has_fast_path` is for the loops that get one now. Earlier passes have marked theirs. Returns whether it aligned any.
pub fn align_moved_loops(editor: &mut Editor, analyses: &Analyses, has_fast_path: impl Fn(Loop) -> bool) -> bool {
    let (function, loops) = (&analyses.function, &analyses.loops);
    let hints = |id: Loop| loops[id].latch.map(|latch| function[latch].hints).unwrap_or_default();
    let is_fallback = |id: Loop| hints(id).is_fallback || hints(id).is_restructured || has_fast_path(id);
    if !editor.context.module.triple().starts_with("x86") || !loops.iter().any(is_fallback) {
        return false;
    }
    let is_tight = |&id: &Loop| {
        let size = function.size(&loops[id].blocks);
        let is_in_fallback = std::iter::successors(Some(id), |&id| loops[id].parent).any(is_fallback);
        let is_bystander = loops[id].parent.is_some();
        is_in_fallback && size <= TIGHT_LOOP || is_bystander && size <= TIGHT_BYSTANDER
    };
    let open = loops.iter().filter(|&id| loops[id].children.is_empty() && !hints(id).is_aligned);
    let latches = Vec::from_iter(open.filter(is_tight).filter_map(|id| loops[id].latch));
    for &latch in &latches {
        let back_edge = editor.host_value(function.terminator(latch));
        editor.context.align_loop(back_edge, LINE_BYTES);
    }
    !latches.is_empty()
}
