//! Puts new code in front of a loop, which stays as its fallback.

use super::handle::{self, Builder, block_before, instructions, replace_predecessor, terminator};
use super::{emit::Editor, ffi, metadata::FALLBACK};
use crate::analysis::Analyses;
use crate::ir::{BinOp, Block, Function, Int, IntPred, LoopHints, Op, Type, Value};
use crate::plan::ScalarLoop;
use crate::vectorize::{Choice, Rest};
use rustc_hash::FxHashMap;

/// A scalar start of a loop of up to this many instructions is unrolled, which more than pays for its counter.
const SMALL_LOOP: usize = 24;
const START_UNROLL: u32 = 4;

pub fn emit(editor: &mut Editor, analyses: &Analyses, choice: &Choice) {
    let latch = choice.scalar.latch;
    let back_edge = editor.host_value(analyses.function.terminator(latch));
    // LLVM warns of a pragma that it did not carry out itself.
    if analyses.function[latch].hints.vectorize == Some(true) {
        editor.context.mark_vectorized(back_edge, LoopHints::default());
    } else if choice.estimate.tuning.rest == Rest::Rolled {
        editor.context.mark_vectorized(back_edge, rolled());
    } else {
        editor.context.mark_loop(back_edge, FALLBACK);
    }
    prepend(editor, analyses, &choice.scalar, &choice.code, |_, op, _| panic!("a fast path cannot hold `{op}`"));
}

/// `code` returns the values that the loop starts with. `other` emits what only the caller knows.
pub fn prepend(
    editor: &mut Editor,
    analyses: &Analyses,
    scalar: &ScalarLoop,
    code: &Function,
    mut other: impl FnMut(&mut Editor, &Op, &[handle::Value]) -> handle::Value,
) {
    let function = &analyses.function;
    let [preheader, header, latch] =
        [scalar.preheader, scalar.header, scalar.latch].map(|block| editor.map.blocks[block]);
    let phis: Vec<_> = scalar.phis.iter().map(|&phi| editor.host_value(phi)).collect();
    terminator(preheader).erase();
    let location = terminator(latch).location();
    editor.confine_scopes(&analyses.loops[scalar.id].blocks);

    let (mut results, mut way_in) = (FxHashMap::<Value, Vec<handle::Value>>::default(), None);
    editor.emit(code, preheader, header, location, |editor, _, inst, args| match code[inst].op {
        ref op @ (Op::ScalarRun | Op::ScalarStart) => {
            let untaken = scalar.counted.filter(|_| *op == Op::ScalarStart).map(|exit| exit.from);
            let hints = scalar_hints(analyses, scalar, code.constant(code[inst].args[0]));
            results.insert(inst, scalar_run(editor, analyses, scalar, untaken, hints, args));
            args[0]
        }
        Op::ScalarRest => {
            let copy = enter_copy(editor, analyses, scalar, args);
            terminator(copy.latch).drop_metadata(&["llvm.loop"]);
            editor.context.mark_vectorized(terminator(copy.latch), rolled());
            terminator(copy.latch)
        }
        Op::Result(index) => results[&code[inst].args[0]][index as usize],
        Op::Finish => {
            let exit = *function[scalar.latch]
                .succs
                .iter()
                .find(|&&to| to != scalar.header)
                .expect("the latch leaves the loop");
            editor.leave_to(exit, args)
        }
        Op::Return => {
            way_in = Some((editor.builder.block(), args.to_vec()));
            editor.builder.jump(header)
        }
        ref op => other(editor, op, args),
    });
    let (from, values) = way_in.expect("the code has one way into the loop");
    redirect(header, &phis, preheader, from, &values);
}

fn rolled() -> LoopHints {
    LoopHints { keep_small: true, ..LoopHints::default() }
}

/// For a copy of the loop that runs `steps` iterations, if that is a constant.
fn scalar_hints(analyses: &Analyses, scalar: &ScalarLoop, steps: Option<&Int>) -> LoopHints {
    let (function, steps) = (&analyses.function, steps.and_then(Int::to_u64));
    let may_unroll =
        function.size(&analyses.loops[scalar.id].blocks) <= SMALL_LOOP && !function[scalar.latch].hints.keep_small;
    let unroll =
        Some(START_UNROLL).filter(|&count| may_unroll && steps.is_some_and(|steps| steps % u64::from(count) == 0));
    LoopHints { unroll, keep_small: unroll.is_none(), ..LoopHints::default() }
}

/// Makes the header's phis take `values` from `new`, in place of what they took from `old`.
fn redirect(
    header: handle::Block,
    phis: &[handle::Value],
    old: handle::Block,
    new: handle::Block,
    values: &[handle::Value],
) {
    phis.iter().zip(values).for_each(|(phi, &value)| phi.phi().set_incoming(old, value));
    replace_predecessor(header, old, new);
}

struct LoopCopy {
    /// In the order of the original's, so the header is first.
    blocks: Vec<handle::Block>,
    latch: handle::Block,
    /// What its phis get along the back edge.
    nexts: Vec<handle::Value>,
}

/// Ends the builder's block with a jump to a new copy of the loop, which starts from `state`.
fn enter_copy(editor: &mut Editor, analyses: &Analyses, scalar: &ScalarLoop, state: &[handle::Value]) -> LoopCopy {
    let (function, originals) = (&analyses.function, &analyses.loops[scalar.id].blocks);
    let mut blocks: Vec<_> = originals.iter().map(|&block| editor.map.blocks[block]).collect();
    let nexts =
        scalar.phis.iter().map(|&phi| function.incoming_from(phi, scalar.latch).expect("the latch is a predecessor"));
    let mut values: Vec<_> = scalar.phis.iter().copied().chain(nexts).map(|value| editor.host_value(value)).collect();
    // SAFETY: the lists are passed with their lengths, and the shim puts the copies in their places.
    unsafe { ffi::lathe_copy_blocks(blocks.as_mut_ptr(), blocks.len(), values.as_mut_ptr(), values.len()) };
    let latch = originals.iter().position(|&block| block == scalar.latch).expect("the latch is in the loop");
    let nexts = values.split_off(scalar.phis.len());
    redirect(blocks[0], &values, editor.map.blocks[scalar.preheader], editor.builder.block(), state);
    editor.builder.jump(blocks[0]);
    LoopCopy { latch: blocks[latch], blocks, nexts }
}

/// Emits a copy of the loop that stops after `args[0]` iterations, and gives the values that it carries then. It
/// does not leave from `untaken`.
fn scalar_run(
    editor: &mut Editor,
    analyses: &Analyses,
    scalar: &ScalarLoop,
    untaken: Option<Block>,
    hints: LoopHints,
    args: &[handle::Value],
) -> Vec<handle::Value> {
    let (function, context, here) = (&analyses.function, editor.context, editor.builder.block());
    let LoopCopy { blocks, latch, nexts } = enter_copy(editor, analyses, scalar, &args[1..]);
    let (b, header, before) = (&editor.builder, blocks[0], editor.map.blocks[scalar.header]);
    let count = function.layout.pointer.as_int();
    let [zero, one] = [0, 1].map(|value| context.export_constant(&Int::new(count.bits(), value), count));
    let pairs = analyses.loops[scalar.id].blocks.iter().zip(&blocks);
    for (&original, &copy) in pairs.filter(|pair| Some(*pair.0) == untaken) {
        let stays = analyses.loops.contains(scalar.id, function[original].succs[0]);
        terminator(copy).set_operand(0, context.export_constant(&Int::new(1, stays), Type::BOOL));
    }

    // The copy's back edge gets a block of its own, in which the counter is tested.
    let [test, after] = [(); 2].map(|()| block_before(before, "lathe.scalar"));
    terminator(latch).redirect(header, test);
    terminator(latch).drop_metadata(&["llvm.loop"]);
    replace_predecessor(header, latch, test);

    let first = instructions(header).next().expect("the header is not empty");
    let left = Builder::before_records(first).phi(context.export_type(count), c"");
    b.go_to_end(test);
    let fewer = b.binary(BinOp::Sub, left.value(), one);
    context.mark_vectorized(b.branch(b.compare(IntPred::Ne, fewer, zero), header, after), hints);
    left.add(here, args[0]);
    left.add(test, fewer);
    b.go_to_end(after);
    nexts
}
