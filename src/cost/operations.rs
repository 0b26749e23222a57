//! What one operation costs, where a simple instruction is 1. The target is asked, except where it is known to be wrong.

use super::{Costs, Query};
use crate::host::{Features, Measure, Operand};
use crate::ir::{BinOp, CastOp, Intrinsic, MaskedOp, Op, Type};
use itertools::Itertools;

const CALL_COST: u32 = 24;
/// Targets put the first on an operation that they leave to the C library. With the spills round it, it takes the second.
const TARGET_CALL_COST: u32 = 10;
const LIBRARY_CALL_COST: u32 = 48;
/// Reading or writing the floating-point status drains the pipeline.
const FLOAT_STATUS_COST: u32 = 100;
/// For what the target cannot do.
const PROHIBITIVE: u32 = 1 << 16;

impl Costs<'_> {
    pub fn registers(&self, ty: Type) -> u32 {
        let bits = ty.lanes.map_or(self.target.unit().bits, |lanes| self.target.unit().register_bits(lanes));
        (ty.bits() * ty.lane_count()).div_ceil(bits.max(1))
    }

    pub fn operation(&self, op: &Op, ty: Type, args: &[Operand], measure: Measure) -> u32 {
        let (first, is_latency) = (args.first().map_or(ty, |arg| arg.ty), measure == Measure::Latency);
        let is_scalar = !ty.is_vector() && !first.is_vector();
        match op {
            _ if let Some(cost) = self.scalable_operation(op, ty, args) => cost,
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
            Op::Return
            | Op::Finish
            | Op::ScalarRest
            | Op::Unreachable
            | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => 0,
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
                    2 * self.registers(ty)
                }
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) if is_scalar => 0,
            Op::Branch | Op::Splat | Op::Overflow(..) if is_scalar || *op == Op::Splat => 1,
            Op::Switch => args.len() as u32,
            Op::Call(_) | Op::VectorCall(_) | Op::Copy | Op::Opaque(_) => CALL_COST * self.registers(ty).max(1),
            Op::Overflow(..) => CALL_COST / 4 * first.lane_count(),
            Op::Shuffle(lanes) => self.shuffle(first, lanes),
            Op::ExtractLane if args[1].constant.is_none() => self.registers(first) + 1,
            Op::ExtractLane | Op::InsertLane => 2,
            Op::Intrinsic(Intrinsic::Vector(_)) if first.bits() == 1 => 2,
            Op::Intrinsic(Intrinsic::Vector(name)) if !name.starts_with("vector.") => 1,
            Op::Intrinsic(Intrinsic::SMulHigh | Intrinsic::UMulHigh) => {
                self.registers(ty) * if ty.bits() <= 16 { 1 } else { 4 }
            }
            // x86 converts lane by lane, which its costs do not show.
            Op::Intrinsic(Intrinsic::FpToSiSat | Intrinsic::FpToUiSat)
                if self.target.unit().features.contains(Features::SSE2) =>
            {
                6 * ty.lane_count()
            }
            // Targets price these at 1, which is far from their time.
            Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem) if args[1].constant.is_none() => {
                if is_latency {
                    14
                } else {
                    (if is_scalar { 24 } else { 22 }) * ty.lane_count()
                }
            }
            Op::Binary(BinOp::FAdd | BinOp::FSub | BinOp::FMul) | Op::Intrinsic(Intrinsic::FMulAdd) if is_latency => 3,
            Op::Load { .. } | Op::Store { .. } | Op::SpeculativeLoad { .. } if !is_latency => {
                self.registers(args.get(1).map_or(ty, |value| value.ty)).max(1)
            }
            &Op::Masked { operation: operation @ (MaskedOp::Compress | MaskedOp::Expand), align }
                if self.target.has_masked(operation, if operation.writes() { first } else { ty }, align) =>
            {
                4 * self.registers(if ty.is_vector() { ty } else { first })
            }
            _ => {
                let query = (op.clone(), ty, args.to_vec(), measure);
                let ask = |query: &Query| self.target.cost(op, ty, &query.2, measure).unwrap_or(PROHIBITIVE);
                let cost = *self.known.borrow_mut().entry(query).or_insert_with_key(ask);
                let is_call =
                    is_scalar && cost >= TARGET_CALL_COST && matches!(op, Op::Intrinsic(which) if which.may_be_call());
                if is_call { LIBRARY_CALL_COST } else { cost }
            }
        }
    }

    /// What only scalable code has. Targets price most of these by their constant arguments, or not at all.
    fn scalable_operation(&self, op: &Op, ty: Type, args: &[Operand]) -> Option<u32> {
        use MaskedOp::*;
        let types = args.iter().map(|arg| arg.ty).chain([ty]);
        let scalable = types.filter(|ty| ty.lanes.is_some_and(|lanes| lanes.scalable));
        let Some(widest) = scalable.max_by_key(|ty| ty.bits() * ty.lane_count()) else {
            return match *op {
                Op::Stateful("x86.sse.stmxcsr" | "x86.sse.ldmxcsr" | "aarch64.set.fpsr") => Some(FLOAT_STATUS_COST),
                Op::Stateful(_) | Op::Sibling(_) | Op::Intrinsic(Intrinsic::VScale) => Some(0),
                _ => None,
            };
        };
        let (registers, lanes) = (self.registers(widest), self.target.unit().typical_lanes(widest.lanes?));
        Some(match *op {
            Op::Masked { operation: Gather | Scatter | CountedGather | CountedScatter, .. } => 2 * lanes,
            Op::Masked { operation: StridedLoad | StridedStore, .. } => lanes,
            Op::Masked { .. } | Op::Stateful(_) | Op::Deinterleave(_) | Op::Select => registers,
            // These count the lanes of a mask, which takes no wide vector.
            Op::Cast(CastOp::ZExt) if args[0].ty.bits() == 1 => 1,
            Op::Intrinsic(Intrinsic::Vector("vector.reduce.add")) => 1,
            Op::Intrinsic(Intrinsic::Vector(name)) => registers * if name.contains("reduce") { 2 } else { 1 },
            Op::Sibling(_) | Op::Cast(CastOp::Bitcast) => 0,
            Op::Binary(op) if op.division().is_some() && args[1].constant.is_none() => 8 * lanes,
            _ => return None,
        })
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
