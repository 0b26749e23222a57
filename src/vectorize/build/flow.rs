//! One loop's body as an acyclic graph, in which an inner loop is a single step.

use crate::analysis::Analyses;
use crate::ir::{Block, Loop};
use crate::vectorize::Reason;

pub struct Step {
    /// A block of the loop itself, or the header of `inner`.
    pub block: Block,
    pub inner: Option<Loop>,
    /// The edges that lead here from earlier steps.
    pub entries: Vec<(Block, Block)>,
    /// An earlier step that runs exactly when this one does.
    pub twin: Option<usize>,
}

/// The steps in an order that they can run in. Edges to blocks that are not `planned` do not count.
pub fn steps(analyses: &Analyses, id: Loop, planned: &[Block]) -> Result<Vec<Step>, Reason> {
    let (function, loops) = (&analyses.function, &analyses.loops);
    let mut steps = Vec::new();
    for &block in loops[id].blocks.iter().filter(|block| planned.contains(block)) {
        let inner = loops[id].children.iter().copied().find(|&child| loops.contains(child, block));
        if inner.is_none_or(|inner| loops[inner].header == block) {
            steps.push(Step { block, inner, entries: Vec::new(), twin: None });
        }
    }

    // Sets of steps. An edge that ends the iteration leads to no step.
    let mut succs = vec![Vec::new(); steps.len()];
    let mut dominators = vec![u128::MAX; steps.len()];
    dominators[0] = 0;
    for from in 0..steps.len() {
        dominators[from] |= 1 << from;
        let block = steps[from].block;
        let edges: Vec<_> = match steps[from].inner {
            Some(inner) => loops.exits(function, inner).collect(),
            None => function[block].succs.iter().map(|&to| (block, to)).collect(),
        };
        for edge in edges.into_iter().filter(|edge| planned.contains(&edge.1)) {
            let to = steps.iter().position(|step| step.block == edge.1).filter(|&to| to != 0);
            if to.map_or(steps[from].inner.is_some(), |to| to <= from) {
                return Err(Reason::Irregular);
            }
            succs[from].push(to);
            if let Some(to) = to.filter(|&to| !steps[to].entries.contains(&edge)) {
                steps[to].entries.push(edge);
                dominators[to] &= dominators[from];
            }
        }
    }
    let mut post_dominators = vec![0_u128; steps.len()];
    for from in (0..steps.len()).rev() {
        let after = succs[from].iter().map(|to| to.map_or(0, |to| post_dominators[to]));
        post_dominators[from] = after.reduce(|a, b| a & b).unwrap_or(0) | 1 << from;
    }
    for (index, step) in steps.iter_mut().enumerate() {
        step.twin = (0..index).find(|&other| dominators[index] >> other & post_dominators[other] >> index & 1 == 1);
    }
    Ok(steps)
}
