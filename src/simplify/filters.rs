//! Finds a filter that was written as two loops, as `filter().collect()` is: an inner one skips elements, and the outer
//! one does a little with the element that it stopped at. As one loop, both can be vectorized.

use crate::analysis::Analyses;
use crate::ir::{Block, Effects, Loop, LoopHints, Op, Scalar, Value};

/// More than this is work for a rare element, which the inner loop does well to search for.
const MAX_OUTER_INSTRUCTIONS: usize = 40;
const MAX_STEPS: u32 = 4;

/// Two loops, of which the outer one's header has only phis and goes straight to the inner one's.
#[derive(Clone, Copy)]
pub struct Nest {
    pub headers: [Block; 2],
    pub latches: [Block; 2],
    /// The phi of an aggregate in which the inner loop hands over what it has found.
    pub found: Option<Value>,
}

pub fn find(analyses: &Analyses, outer: Loop) -> Option<Nest> {
    let (function, loops) = (&analyses.function, &analyses.loops);
    let &[inner] = &loops[outer].children[..] else { return None };
    let nest = Nest {
        headers: [loops[outer].header, loops[inner].header],
        latches: [loops[outer].latch?, loops[inner].latch?],
        found: analyses.instructions(outer).find(|&inst| {
            matches!(function[inst].op, Op::Phi(_))
                && function[inst].ty.element == Scalar::Other
                && function[inst].args.len() > 1
        }),
    };
    let top = nest.headers[0];
    let is_plain = |latch: Block| {
        let hints = LoopHints { must_progress: false, ..function[latch].hints };
        hints == LoopHints::default() && matches!(function[function.terminator(latch)].op, Op::Jump | Op::Branch)
    };
    let is_direct = loops[inner].preheader == Some(top) && function[top].insts.len() == function.phis(top).count() + 1;
    let is_simple = loops[outer].preheader.is_some() && nest.latches[0] != nest.latches[1];
    (is_direct && is_simple && loops[inner].children.is_empty() && nest.latches.into_iter().all(is_plain))
        .then_some(())?;

    // The inner loop has to go on from where it stopped, and not to start again.
    let goes_on = |phi: Value| {
        let start = function.incoming_from(phi, top).filter(|&start| function[start].block == Some(top));
        let next = start.and_then(|start| function.incoming_from(start, nest.latches[0]));
        next.is_some_and(|next| is_from(analyses, inner, next, |_| true, MAX_STEPS))
    };
    function.phis(nest.headers[1]).all(goes_on).then_some(())?;

    let all = loops[outer].blocks.iter().flat_map(|&block| &function[block].insts).copied();
    let (skipping, keeping): (Vec<_>, Vec<_>) = all.partition(|&inst| loops.defines(function, inner, inst));
    let is_load = |op: &Op| matches!(op, Op::Load { .. });
    let only_reads = skipping.iter().any(|&inst| is_load(&function[inst].op))
        && skipping.iter().all(|&inst| !function[inst].op.effects().contains(Effects::WRITES));
    let has_vector_form = |&inst: &Value| match function[inst].op {
        Op::Load { .. } | Op::Store { .. } => !is_from(analyses, inner, function[inst].args[0], is_load, MAX_STEPS),
        // Such as the parts of an `Option`, which flattening takes out of their phi.
        Op::Opaque(Effects::TRAPS)
            if function[inst].args.first().is_some_and(|&whole| function[whole].ty.element == Scalar::Other) =>
        {
            true
        }
        Op::Call(_) | Op::Opaque(_) | Op::Copy => {
            function[inst].block.is_some_and(|block| !analyses.dominators.dominates(block, nest.latches[0]))
        }
        _ => true,
    };
    (only_reads && keeping.len() <= MAX_OUTER_INSTRUCTIONS && keeping.iter().all(has_vector_form)).then_some(nest)
}

/// Whether `value` is computed in a few steps from an operation of the inner loop that passes the test.
fn is_from(analyses: &Analyses, inner: Loop, value: Value, test: fn(&Op) -> bool, steps: u32) -> bool {
    let inst = &analyses.function[value];
    let is_carried = matches!(inst.op, Op::Phi(_))
        && inst.block.is_some_and(|block| {
            analyses.loops.innermost(block).is_some_and(|around| analyses.loops[around].header == block)
        });
    analyses.loops.defines(&analyses.function, inner, value) && test(&inst.op)
        || !is_carried && steps > 0 && inst.args.iter().any(|&arg| is_from(analyses, inner, arg, test, steps - 1))
}
