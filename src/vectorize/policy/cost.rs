//! The one cost model. It prices the scalar loop and the lowered plan alike, in cycles.
//!
//! An iteration takes the longer of two times: issuing its instructions, spills included, and its longest
//! chain from a phi to that phi's next value.

use super::cores::Core;
use crate::analysis::Analyses;
use crate::host::{Measure, Operand, Target};
use crate::ir::{BinOp, Block, CastOp, Function, Intrinsic, Loop, MaskedOp, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Assumed for an inner loop.
const INNER_ITERATIONS: f32 = 32.0;
/// Filling the pipeline for an inner loop, and mispredicting its end.
const INNER_EXIT_CYCLES: f32 = 20.0;
/// LLVM unrolls a loop to about this size.
const UNROLLED_INSTRUCTIONS: usize = 64;
const CALL_COST: u32 = 24;
/// Reading or writing the floating-point status drains the pipeline.
const FLOAT_STATUS_COST: u32 = 100;
/// What a branch on data loses to mispredictions, on average.
const DATA_BRANCH_CYCLES: f32 = 0.75;
/// For what the target cannot do.
const PROHIBITIVE: u32 = 1 << 16;

type Query = (Op, Type, Vec<Operand>, Measure);

pub struct Costs<'a> {
    target: &'a dyn Target,
    pub(super) core: Core,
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

    fn registers(&self, ty: Type) -> u32 {
        let bits = ty.lanes.map_or(self.target.unit().bits, |lanes| self.target.unit().register_bits(lanes));
        (ty.bits() * ty.lane_count()).div_ceil(bits.max(1))
    }

    fn instruction(&self, function: &Function, inst: Value, measure: Measure) -> u32 {
        let (data, is_latency) = (&function[inst], measure == Measure::Latency);
        let first = data.args.first().map_or(data.ty, |&arg| function[arg].ty);
        let is_scalar = !data.ty.is_vector() && !first.is_vector();
        match &data.op {
            _ if let Some(cost) = self.scalable_instruction(function, inst) => cost,
            Op::Phi(_)
            | Op::Jump
            | Op::Freeze
            | Op::Marker(_)
            | Op::Fence
            | Op::Alloca { .. }
            | Op::Scratch { .. }
            | Op::Hide
            | Op::Result(_)
            | Op::ScalarStart
            | Op::ScalarRun => 0,
            Op::Return | Op::Finish | Op::Unreachable | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => 0,
            Op::Cast(CastOp::Bitcast) => {
                if first.bits() == 1 {
                    2 + first.lane_count() / 32
                } else {
                    0
                }
            }
            // Addressing modes do most of these.
            Op::Index(_) => {
                if is_scalar {
                    is_latency.into()
                } else {
                    2 * self.registers(data.ty)
                }
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) if is_scalar => 0,
            Op::Branch | Op::Splat | Op::Overflow(..) if is_scalar || data.op == Op::Splat => 1,
            Op::Switch => data.args.len() as u32,
            Op::Call(_) | Op::VectorCall(_) | Op::Copy | Op::Opaque(_) => CALL_COST * self.registers(data.ty).max(1),
            Op::Overflow(..) => CALL_COST / 4 * first.lane_count(),
            Op::Shuffle(lanes) => self.shuffle(first, lanes),
            Op::ExtractLane if function.constant(data.args[1]).is_none() => self.registers(first) + 1,
            Op::ExtractLane | Op::InsertLane => 2,
            Op::Intrinsic(Intrinsic::Vector(_)) if first.bits() == 1 => 2,
            Op::Intrinsic(Intrinsic::Vector(name)) if !name.starts_with("vector.") => 1,
            // Targets price these at 1, which is far from their time.
            Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem)
                if function.constant(data.args[1]).is_none() =>
            {
                if is_latency {
                    14
                } else {
                    (if is_scalar { 24 } else { 22 }) * data.ty.lane_count()
                }
            }
            Op::Binary(BinOp::FAdd | BinOp::FSub | BinOp::FMul) | Op::Intrinsic(Intrinsic::FMulAdd) if is_latency => 3,
            Op::Load { .. } | Op::Store { .. } | Op::SpeculativeLoad { .. } if !is_latency => {
                self.registers(data.args.get(1).map_or(data.ty, |&value| function[value].ty)).max(1)
            }
            Op::Masked { operation: MaskedOp::Compress | MaskedOp::Expand, .. } if self.is_native(function, inst) => {
                4 * self.registers(if data.ty.is_vector() { data.ty } else { first })
            }
            op => {
                let operand = |&arg: &Value| Operand {
                    ty: function[arg].ty,
                    constant: function.constant(arg).cloned(),
                    is_splat: function[arg].op == Op::Splat,
                };
                let query = (op.clone(), data.ty, data.args.iter().map(operand).collect_vec(), measure);
                let ask = |query: &Query| self.target.cost(op, data.ty, &query.2, measure).unwrap_or(PROHIBITIVE);
                *self.known.borrow_mut().entry(query).or_insert_with_key(ask)
            }
        }
    }

    /// What only scalable code has. Targets price most of these by their constant arguments, or not at all.
    fn scalable_instruction(&self, function: &Function, inst: Value) -> Option<u32> {
        use MaskedOp::*;
        let types = function[inst].args.iter().chain([&inst]).map(|&value| function[value].ty);
        let scalable = types.filter(|ty| ty.lanes.is_some_and(|lanes| lanes.scalable));
        let Some(widest) = scalable.max_by_key(|ty| ty.bits() * ty.lane_count()) else {
            return match function[inst].op {
                Op::Stateful("x86.sse.stmxcsr" | "x86.sse.ldmxcsr" | "aarch64.set.fpsr") => Some(FLOAT_STATUS_COST),
                Op::Stateful(_) | Op::Sibling(_) | Op::Intrinsic(Intrinsic::VScale) => Some(0),
                _ => None,
            };
        };
        let (registers, lanes) = (self.registers(widest), self.target.unit().typical_lanes(widest.lanes?));
        Some(match function[inst].op {
            Op::Masked { operation: Gather | Scatter | CountedGather | CountedScatter, .. } => 2 * lanes,
            Op::Masked { operation: StridedLoad | StridedStore, .. } => lanes,
            Op::Masked { .. } | Op::Stateful(_) | Op::Deinterleave(_) | Op::Select => registers,
            // These count the lanes of a mask, which takes no wide vector.
            Op::Cast(CastOp::ZExt) if function[function[inst].args[0]].ty.bits() == 1 => 1,
            Op::Intrinsic(Intrinsic::Vector("vector.reduce.add")) => 1,
            Op::Intrinsic(Intrinsic::Vector(name)) => registers * if name.contains("reduce") { 2 } else { 1 },
            Op::Sibling(_) | Op::Cast(CastOp::Bitcast) => 0,
            Op::Binary(op) if op.division().is_some() && function.constant(function[inst].args[1]).is_none() => {
                8 * lanes
            }
            _ => return None,
        })
    }

    fn is_native(&self, function: &Function, inst: Value) -> bool {
        let (&Op::Masked { operation, align }, data) = (&function[inst].op, &function[inst]) else { return false };
        self.target.has_masked(operation, if operation.writes() { function[data.args[0]].ty } else { data.ty }, align)
    }

    /// Each register of the result takes a shuffle for each register that it draws on, and the blends of those.
    fn shuffle(&self, source: Type, lanes: &[u32]) -> u32 {
        let count = source.lane_count();
        let per_register = (self.target.unit().bits / source.bits().max(8)).max(1);
        let place = |&lane: &u32| ((lane / count, lane % count / per_register), lane % count % per_register);
        let cost = |result: &[u32]| {
            let sources = result.iter().map(|lane| place(lane).0).unique().count() as u32;
            let is_in_place = (0..).zip(result).all(|(index, lane)| place(lane).1 == index);
            let half = |index: u32| index * source.bits() / 128;
            // Small elements cannot cross 128 bits in one step.
            let crosses =
                source.bits() < 32 && (0..).zip(result).any(|(index, lane)| half(place(lane).1) != half(index));
            // Backends find the way to blend first and shuffle once only among a few registers.
            let moves = if sources <= 4 { (2 * sources - 1).min(sources + 1) } else { 2 * sources - 1 };
            if is_in_place { sources - 1 } else { moves + u32::from(crosses) }
        };
        lanes.chunks(per_register as usize).map(cost).sum()
    }
}
