//! The one cost model. Every pass has its operations priced here, and its loops in cycles.
//!
//! An iteration takes the longer of two times: issuing its instructions, spills included, and its longest
//! chain from a phi to that phi's next value.

mod cores;
mod operations;

use crate::analysis::Analyses;
use crate::host::{Measure, Operand, Target};
use crate::ir::{Block, Function, Loop, Op, Type, Value};
use cores::Core;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::RefCell;

/// Assumed for an inner loop.
const INNER_ITERATIONS: f32 = 32.0;
/// Filling the pipeline for an inner loop, and mispredicting its end.
const INNER_EXIT_CYCLES: f32 = 20.0;
/// LLVM unrolls a loop to about this size.
pub const UNROLLED_INSTRUCTIONS: usize = 64;

/// What a branch on data loses to mispredictions, on average.
const DATA_BRANCH_CYCLES: f32 = 0.75;

type Query = (Op, Type, Vec<Operand>, Measure);

pub struct Costs<'a> {
    target: &'a dyn Target,
    pub core: Core,
    known: RefCell<FxHashMap<Query, u32>>,
}

impl<'a> Costs<'a> {
    pub fn new(target: &'a dyn Target) -> Self {
        Self { target, core: Core::of(target.unit().family), known: RefCell::default() }
    }

    /// One iteration of a loop, through the blocks that are `included`.
    pub fn iteration(&self, analyses: &Analyses, id: Loop, included: &dyn Fn(Block) -> bool) -> f32 {
        self.unrolled_iteration(analyses, id, included, 1.0)
    }

    /// The same for a scalar loop as LLVM compiles it: unrolled, if it is small and its one exit is counted.
    pub fn baseline(&self, analyses: &Analyses, id: Loop, included: &dyn Fn(Block) -> bool, is_counted: bool) -> f32 {
        let data = &analyses.loops[id];
        let copies = (UNROLLED_INSTRUCTIONS / analyses.function.size(&data.blocks)).clamp(1, 4);
        self.unrolled_iteration(
            analyses,
            id,
            included,
            if is_counted && data.children.is_empty() { copies as f32 } else { 1.0 },
        )
    }

    fn unrolled_iteration(&self, analyses: &Analyses, id: Loop, included: &dyn Fn(Block) -> bool, copies: f32) -> f32 {
        let (function, loops) = (&analyses.function, &analyses.loops);
        let blocks = loops[id].blocks.iter().copied().filter(|&block| included(block)).collect_vec();
        let mut frequency = SecondaryMap::<Block, f32>::new();
        frequency[loops[id].header] = 1.0;
        // The back edge is a taken branch, of which a core does about one per cycle. Copies share it with its count and test.
        let shared = 3.0 / self.core.scalar_issue;
        let (mut issue, mut inner_loops) = ((0.25 + shared) / copies - shared, 0.0);
        for &block in &blocks {
            let child = loops[id].children.iter().copied().find(|&child| loops.contains(child, block));
            let mut targets: Vec<_> = match child {
                Some(child) if loops[child].header == block => {
                    inner_loops += frequency[block]
                        * (INNER_ITERATIONS * self.iteration(analyses, child, included) + INNER_EXIT_CYCLES);
                    loops.exits(function, child).map(|(_, to)| (to, 1)).collect()
                }
                Some(_) => continue,
                None => {
                    issue += frequency[block] * self.straight_line(function, block);
                    function[block]
                        .succs
                        .iter()
                        .copied()
                        .zip(function[block].weights.iter().copied().chain(std::iter::repeat(1)))
                        .collect()
                }
            };
            targets.retain(|(to, _)| blocks.contains(to) && *to != loops[id].header);
            let total: f32 = targets.iter().map(|&(_, weight)| weight as f32).sum();
            let likeliest = targets.iter().map(|&(_, weight)| weight as f32 / total).fold(0.0, f32::max);
            issue +=
                if targets.len() > 1 { frequency[block] * DATA_BRANCH_CYCLES * 2.0 * (1.0 - likeliest) } else { 0.0 };
            targets
                .into_iter()
                .for_each(|(to, weight)| frequency[to] += frequency[block] * weight as f32 / total.max(1.0));
        }
        let own = blocks
            .into_iter()
            .filter(|&block| loops.innermost(block) == Some(id) && frequency[block] > 0.2)
            .collect_vec();
        let spills = self.excess_registers(function, &own) as f32 / self.core.vector_issue;
        (issue + spills).max(self.longest_cycle(function, loops[id].header, &own)).max(1.0) + inner_loops
    }

    /// One iteration that takes the quickest way through the `included` blocks, and is predicted to.
    pub fn quickest_iteration(&self, analyses: &Analyses, id: Loop, included: &dyn Fn(Block) -> bool) -> f32 {
        let (function, data) = (&analyses.function, &analyses.loops[id]);
        let mut reached = FxHashMap::<Block, f32>::default();
        let blocks = data.blocks.iter().copied().filter(|&block| included(block));
        for block in blocks.clone() {
            let before = function[block].preds.iter().filter_map(|pred| reached.get(pred)).copied().reduce(f32::min);
            reached.insert(block, before.unwrap_or(0.25) + self.straight_line(function, block));
        }
        let latch = data.latch.unwrap_or(data.header);
        let certain = blocks.filter(|&block| analyses.dominators.dominates(block, latch)).collect_vec();
        reached[&latch].max(self.longest_cycle(function, data.header, &certain)).max(1.0)
    }

    /// The time to issue one block's instructions.
    pub fn straight_line(&self, function: &Function, block: Block) -> f32 {
        let time = |&inst: &Value| {
            let vectors =
                function[inst].args.iter().chain([&inst]).map(|&value| function[value].ty).filter(|ty| ty.is_vector());
            let issue = match vectors.map(|ty| ty.bits() * ty.lane_count()).max() {
                None => self.core.scalar_issue,
                Some(512..) if self.target.unit().bits == 512 => self.core.wide_issue,
                Some(_) => self.core.vector_issue,
            };
            self.instruction(function, inst, Measure::Throughput) as f32 / issue
        };
        function[block].insts.iter().map(time).sum()
    }

    fn longest_cycle(&self, function: &Function, header: Block, blocks: &[Block]) -> f32 {
        let cycle = |phi: Value| {
            let mut ready = FxHashMap::from_iter([(phi, 0)]);
            for &inst in blocks.iter().flat_map(|&block| &function[block].insts).filter(|&&inst| inst != phi) {
                let start = function[inst].args.iter().filter_map(|arg| ready.get(arg)).max().copied();
                ready.extend(start.map(|start| (inst, start + self.instruction(function, inst, Measure::Latency))));
            }
            function[phi].args.iter().filter_map(|next| ready.get(next)).max().copied().unwrap_or(0)
        };
        function.phis(header).map(cycle).max().unwrap_or(0) as f32
    }

    /// Carried and invariant vectors stay in registers. The backend orders the rest to need few.
    fn excess_registers(&self, function: &Function, blocks: &[Block]) -> u32 {
        let insts = || blocks.iter().flat_map(|&block| &function[block].insts).copied();
        let is_outside = |&value: &Value| {
            function[value].block.is_none_or(|block| !blocks.contains(&block)) && function[value].op != Op::Poison
        };
        let invariants: u32 = insts()
            .flat_map(|inst| function[inst].args.clone())
            .filter(is_outside)
            .unique()
            .map(|value| u32::from(function[value].ty.is_vector()))
            .sum();
        let carried: u32 = function
            .phis(blocks[0])
            .filter(|&phi| function[phi].ty.is_vector())
            .map(|phi| self.registers(function[phi].ty))
            .sum();
        let available = self.target.unit().registers.saturating_sub(3);
        // An invariant that is spilled costs a load, and a carried value a store too.
        (invariants + carried).saturating_sub(available) + 2 * carried.saturating_sub(available)
    }

    fn instruction(&self, function: &Function, inst: Value, measure: Measure) -> u32 {
        let operand = |&arg: &Value| Operand {
            ty: function[arg].ty,
            constant: function.constant(arg).cloned(),
            is_splat: function[arg].op == Op::Splat,
        };
        let data = &function[inst];
        // With its comparison it is one instruction, a minimum or a maximum.
        if let (Op::Select, &[test, a, b]) = (&data.op, &data.args[..])
            && matches!(function[test].op, Op::FCmp(_))
            && [[a, b], [b, a]].iter().any(|pair| function[test].args[..] == *pair)
        {
            return 0;
        }
        self.operation(&data.op, data.ty, &data.args.iter().map(operand).collect::<SmallVec<[_; 3]>>(), measure)
    }
}
