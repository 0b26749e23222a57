//! Checks a function's control-flow analyses against their definitions.
//!
//! - The block order lists each reachable block once, and only an edge on a cycle points backwards.
//! - The dominator tree agrees with dominator sets found by plain iteration.
//! - Each target of a back edge heads one loop, whose blocks are those that reach such an edge.
//! - A loop's latch, preheader and parent are what its blocks say.
//! - Loops are closed: a value leaves its loop only through a phi of an exit.

use super::ensure;
use crate::analysis::Analyses;
use crate::ir::{Block, Dominators, Function, Op, Scalar};
use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use itertools::Itertools;

type Sets = SecondaryMap<Block, FixedBitSet>;

pub fn check(analyses: &Analyses) -> Result<(), String> {
    let checked = || {
        let sets = check_dominators(&analyses.function, &analyses.dominators)?;
        check_loops(analyses, &sets)?;
        check_closed(analyses)
    };
    checked().map_err(|fault| format!("{fault}, in {}:\n{}", analyses.demangled_name(), analyses.function))
}

/// Gives each block's dominators.
pub fn check_dominators(function: &Function, tree: &Dominators) -> Result<Sets, String> {
    let (order, succs) = (tree.order(), |block: Block| function[block].succs.to_vec());
    let reachable = closure(function, &[function.entry()], succs);
    ensure!(
        order.iter().map(|block| block.index()).sorted().eq(reachable.ones()) && order[0] == function.entry(),
        "the block order should list each reachable block once, the entry first".to_owned()
    );
    for (rank, &from) in (0..).zip(order) {
        ensure!(tree.rank(from) == rank, format!("{from} should have the rank {rank}"));
        for &to in function[from].succs.iter().filter(|&&to| tree.rank(to) <= rank) {
            let is_on_cycle = closure(function, &[to], succs)[from.index()];
            ensure!(is_on_cycle, format!("{from} should come before {to} in the block order"));
        }
    }

    let sets = dominator_sets(function, order, &reachable);
    for &block in order {
        let nearest = blocks(&sets[block]).filter(|&other| other != block).max_by_key(|&other| tree.rank(other));
        let wrong = order.iter().find(|&&other| tree.dominates(other, block) != sets[block][other.index()]);
        ensure!(
            tree.parent(block) == nearest && wrong.is_none(),
            format!("the dominators of {block} should be {}", blocks(&sets[block]).format(", "))
        );
    }
    Ok(sets)
}

fn dominator_sets(function: &Function, order: &[Block], reachable: &FixedBitSet) -> Sets {
    let mut sets = Sets::with_default(reachable.clone());
    sets[function.entry()].remove_range(1..);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (from, to) in order.iter().flat_map(|&from| function[from].succs.iter().map(move |&to| (from, to))) {
            let mut common = sets[to].clone();
            common.intersect_with(&sets[from]);
            common.insert(to.index());
            changed |= common != sets[to];
            sets[to] = common;
        }
    }
    sets
}

fn check_loops(analyses: &Analyses, dominators: &Sets) -> Result<(), String> {
    let (function, loops, order) = (&analyses.function, &analyses.loops, analyses.dominators.order());
    let by_header = loops.iter().into_group_map_by(|&id| loops[id].header);
    for &header in order {
        let (latches, entries): (Vec<_>, Vec<_>) =
            function[header].preds.iter().partition(|&&pred| dominators[pred][header.index()]);
        let (found, wanted) = (by_header.get(&header).map_or(&[][..], Vec::as_slice), latches.len().min(1));
        ensure!(found.len() == wanted, format!("{header} should be the header of {wanted} loops"));
        let &[id] = found else { continue };

        let preds = |block: Block| if block == header { Vec::new() } else { function[block].preds.to_vec() };
        let (data, body) = (&loops[id], closure(function, &[&latches[..], &[header]].concat(), preds));
        ensure!(
            data.blocks.iter().eq(order.iter().filter(|block| body[block.index()]))
                && order.iter().all(|&block| loops.contains(id, block) == body[block.index()]),
            format!("the blocks of {id} should be {}", blocks(&body).format(", "))
        );
        let only = |blocks: Vec<Block>| blocks.into_iter().exactly_one().ok();
        let preheader = only(entries).filter(|&entry| function[function.terminator(entry)].op == Op::Jump);
        let around = loops.iter().filter(|&other| other != id && loops.contains(other, header));
        let expected = (only(latches), preheader, around.min_by_key(|&other| loops[other].blocks.len()));
        ensure!(
            (data.latch, data.preheader, data.parent) == expected,
            format!("the latch, preheader and parent of {id} should be {expected:?}")
        );
    }
    Ok(())
}

fn check_closed(analyses: &Analyses) -> Result<(), String> {
    let (function, loops) = (&analyses.function, &analyses.loops);
    for (block, user) in function.blocks.iter().flat_map(|(block, data)| data.insts.iter().map(move |&i| (block, i))) {
        for (index, &arg) in function[user].args.iter().enumerate() {
            let place = if let Op::Phi(preds) = &function[user].op { preds[index] } else { block };
            let Some(home) = function[arg].block.and_then(|block| loops.innermost(block)) else { continue };
            // A token cannot go through a phi.
            ensure!(
                loops.contains(home, place) || function[arg].ty.element == Scalar::Other,
                format!("operand {index} of {user} should leave {home} through a phi")
            );
        }
    }
    Ok(())
}

fn closure(function: &Function, roots: &[Block], next: impl Fn(Block) -> Vec<Block>) -> FixedBitSet {
    let (mut seen, mut work) = (FixedBitSet::with_capacity(function.blocks.len()), roots.to_vec());
    while let Some(block) = work.pop() {
        if !seen.put(block.index()) {
            work.extend(next(block));
        }
    }
    seen
}

fn blocks(set: &FixedBitSet) -> impl Iterator<Item = Block> {
    set.ones().map(Block::new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Loops;
    use crate::verify::example::{Example, assert_fault};

    /// The analyses of one graph, with the edges of another.
    fn stale(analysed: &[&[usize]], actual: &[&[usize]]) -> Analyses {
        let graph = |edges: &[&[usize]]| {
            let mut builder = crate::ir::Builder::new(Default::default());
            edges[1..].iter().for_each(|_| _ = builder.new_block());
            for (from, succs) in edges.iter().enumerate() {
                builder.block = Block::new(from);
                let op = if succs.len() == 1 { Op::Jump } else { Op::Opaque(Default::default()) };
                builder.terminate(op, &[], &succs.iter().copied().map(Block::new).collect_vec());
            }
            builder.function
        };
        Analyses { function: graph(actual), ..Analyses::new(graph(analysed)) }
    }

    #[test]
    fn accepts_nests_and_irreducible_cycles() {
        let graph: &[&[usize]] = &[&[1], &[2], &[2, 3], &[4, 5], &[5, 1], &[4, 6], &[]];
        assert_eq!(check(&stale(graph, graph)), Ok(()));
        assert_eq!(check(&Example::new().analyses), Ok(()));
    }

    #[test]
    fn finds_a_wrong_order() {
        let line: &[&[usize]] = &[&[1], &[2], &[]];
        assert_fault(check(&stale(line, &[&[1], &[], &[]])), "each reachable block once");
        assert_fault(check(&stale(line, &[&[2], &[], &[1]])), "bb2 should come before bb1");
    }

    #[test]
    fn finds_a_wrong_dominator() {
        assert_fault(check(&stale(&[&[1], &[2], &[]], &[&[1, 2], &[2], &[]])), "dominators of bb2 should be bb0, bb2");
    }

    #[test]
    fn finds_wrong_loops() {
        let short: &[&[usize]] = &[&[1], &[1, 2], &[]];
        assert_fault(check(&stale(&[&[1], &[2], &[]], short)), "bb1 should be the header of 1 loops");
        assert_fault(check(&stale(short, &[&[1], &[2], &[1]])), "blocks of loop0 should be bb1, bb2");
        let mut analyses = stale(&[&[1], &[2], &[1]], &[&[1], &[2], &[1]]);
        analyses.loops = Loops::new(&stale(short, &[&[1], &[1, 2], &[1]]).function, &analyses.dominators);
        assert_fault(check(&analyses), "latch, preheader and parent of loop0");
    }

    #[test]
    fn finds_an_open_loop() {
        let Example { mut analyses, scalar, .. } = Example::new();
        let exit = analyses.function.terminator(analyses.function[scalar.latch].succs[0]);
        analyses.function[exit].args[0] = scalar.phis[0];
        assert_fault(check(&analyses), "should leave loop0 through a phi");
    }
}
