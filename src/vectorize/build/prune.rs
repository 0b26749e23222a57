//! Chooses the blocks that the fast path runs: those on a way round the loop that has a vector form.

use super::calls;
use crate::ir::{Attributes, Block, Effects, Int, Loop, Marker, Op, Scalar, Type, Value};
use crate::plan::ScalarLoop;
use crate::vectorize::{Reason, Refusal, context::Environment};
use std::collections::BTreeSet;

/// Bounds the planning time of a loop, and the recursion depth of its transforms.
const MAX_INSTRUCTIONS: usize = 800;
/// Sets of blocks are 128-bit numbers.
const MAX_BLOCKS: usize = 128;

/// A `memcpy` of up to this many bytes becomes loads and stores.
const MAX_COPY: u64 = 7;

pub fn scalar_loop(env: &Environment, id: Loop) -> Result<ScalarLoop, Refusal> {
    let (function, loops) = (env.function(), &env.analyses.loops);
    let data = &loops[id];
    let (preheader, latch) = data.preheader.zip(data.latch).ok_or(Reason::Irregular)?;
    let insts = || env.analyses.instructions(id);
    if data.blocks.len() > MAX_BLOCKS || insts().nth(MAX_INSTRUCTIONS).is_some() {
        return Err(Reason::TooLarge(MAX_INSTRUCTIONS).into());
    }
    if let Some(pinned) = insts().find(|&inst| function[inst].op.effects().contains(Effects::PINNED)) {
        return Err(Reason::Opaque.at(Some(pinned)));
    }

    let mut obstacles = Vec::new();
    let mut open: BTreeSet<_> = data.blocks.iter().copied().collect();
    for &block in &data.blocks {
        let Some(refusal) = function[block].insts.iter().find_map(|&inst| Some(obstacle(env, inst)?.at(Some(inst))))
        else {
            continue;
        };
        // An inner loop is run whole or not at all.
        let child = data.children.iter().find(|&&child| loops.contains(child, block));
        child.map_or(&[block][..], |&child| &loops[child].blocks).iter().for_each(|block| _ = open.remove(block));
        obstacles.push((block, refusal));
    }
    let from_header = reachable(data.header, &open, |block| &function[block].succs[..]);
    let to_latch =
        reachable(latch, &from_header, |block| if block == data.header { &[] } else { &function[block].preds });
    if to_latch.is_empty() {
        let unavoidable = obstacles.iter().position(|(block, _)| env.analyses.dominators.dominates(*block, latch));
        return Err(obstacles.swap_remove(unavoidable.unwrap_or(0)).1);
    }
    let planned = data.blocks.iter().copied().filter(|block| to_latch.contains(block)).collect();
    Ok(ScalarLoop {
        id,
        preheader,
        header: data.header,
        latch,
        phis: function.phis(data.header).collect(),
        planned,
        counted: None,
    })
}

fn reachable<'a>(from: Block, open: &BTreeSet<Block>, next: impl Fn(Block) -> &'a [Block]) -> BTreeSet<Block> {
    let (mut seen, mut work) = (BTreeSet::new(), vec![from]);
    while let Some(block) = work.pop() {
        if open.contains(&block) && seen.insert(block) {
            work.extend(next(block));
        }
    }
    seen
}

/// Whether the fast path may leave the instruction out.
pub fn is_needless(env: &Environment, inst: Value) -> bool {
    let data = &env.function()[inst];
    match &data.op {
        // A sanitizer observes every slot.
        Op::Store { .. } | Op::Copy | Op::Marker(Marker::Lifetime) => {
            env.slots.is_unobserved(data.args[0]) && !env.function().attributes.contains(Attributes::SANITIZED)
        }
        Op::Marker(_) => true,
        op => env.users[inst].is_empty() && data.ty.element == Scalar::Other && op.effects() == Effects::TRAPS,
    }
}

fn obstacle(env: &Environment, inst: Value) -> Option<Reason> {
    let function = env.function();
    let data = &function[inst];
    let types = || data.args.iter().chain([&inst]).map(|&value| function[value].ty);
    let is_inexact = function.attributes.contains(Attributes::STRICT_FP) || env.target.unit().floats_are_unsafe;
    match &data.op {
        _ if is_needless(env, inst) => None,
        Op::Call(_) if calls::is_equality_test(env, inst) => None,
        Op::Call(callee) if !calls::is_pure(callee) && !calls::has_exact_form(function, inst) => {
            Some(Reason::Call(crate::analysis::demangle(&callee.name)))
        }
        // Such a pointer is no address that pages, other pointers or `memcpy` could be held against.
        Op::Load { .. } | Op::Store { .. } | Op::Copy
            if data.args.iter().take(1 + usize::from(data.op == Op::Copy)).any(|&at| is_foreign(function[at].ty)) =>
        {
            Some(Reason::AddressSpace)
        }
        Op::Copy if function.constant(data.args[2]).and_then(Int::to_u64).is_some_and(|bytes| bytes <= MAX_COPY) => {
            None
        }
        Op::Copy => Some(Reason::Call("memcpy".into())),
        Op::Opaque(_) | Op::Marker(_) => Some(Reason::Opaque),
        _ if types().any(|ty| ty.is_vector() || ty.element == Scalar::Other) => Some(Reason::Type),
        Op::Load { .. } | Op::Store { .. } | Op::Phi(_) | Op::Select => None,
        _ if is_inexact && types().any(|ty| ty.is_float()) && !data.flags.contains(crate::ir::Flags::FAST_MATH) => {
            Some(Reason::InexactFloats)
        }
        _ => None,
    }
}

fn is_foreign(pointer: Type) -> bool {
    matches!(pointer.element, Scalar::Ptr { space: 1.., .. })
}
