//! Keeps the loops that Lathe's code has moved from losing speed by their new place.

use super::emit::Editor;
use crate::analysis::Analyses;
use crate::ir::Loop;

/// A loop this small loses up to half of its speed if it lies across two lines of code.
const TIGHT_LOOP: usize = 40;
const LINE_BYTES: u32 = 64;

/// `has_fast_path` is for the loops that get one now. Earlier passes have marked theirs.
pub fn align_moved_loops(editor: &mut Editor, analyses: &Analyses, has_fast_path: impl Fn(Loop) -> bool) -> bool {
    let (function, loops) = (&analyses.function, &analyses.loops);
    let is_moved = |id: Loop| {
        let hints = loops[id].latch.map(|latch| function[latch].hints).unwrap_or_default();
        hints.is_fallback || hints.is_restructured || has_fast_path(id)
    };
    if !editor.context.module.triple().starts_with("x86") {
        return false;
    }
    let tight =
        loops.iter().filter(|&id| loops[id].children.is_empty() && function.size(&loops[id].blocks) <= TIGHT_LOOP);
    let moved = tight.filter(|&id| std::iter::successors(Some(id), |&id| loops[id].parent).any(is_moved));
    let latches =
        Vec::from_iter(moved.filter_map(|id| loops[id].latch).filter(|&latch| !function[latch].hints.is_aligned));
    for &latch in &latches {
        let back_edge = editor.host_value(function.terminator(latch));
        editor.context.align_loop(back_edge, LINE_BYTES);
    }
    !latches.is_empty()
}
