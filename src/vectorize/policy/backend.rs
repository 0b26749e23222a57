//! Code that is valid, but that LLVM takes too long over.

use crate::host::{Features, VectorUnit};
use crate::ir::{Function, Op, Value};
use itertools::Itertools;

/// Scheduling and register allocation are more than linear in the size of a block.
const MAX_INSTRUCTIONS: usize = 12_000;
/// LLVM 23's elimination of loads in loops compares each store with all others.
const MAX_STORES: usize = 256;

pub fn can_digest(code: &Function, unit: VectorUnit) -> bool {
    let mut insts = code.blocks.values().flat_map(|block| &block.insts);
    insts.clone().count() <= MAX_INSTRUCTIONS
        && insts.clone().filter(|&&inst| matches!(code[inst].op, Op::Store { .. })).count() <= MAX_STORES
        && !(unit.features.contains(Features::SSE2) && insts.any(|&inst| spreads_one_of_64(code, inst)))
}

/// With VBMI, x86's legalizer never ends on a broadcast of one of the upper bytes of a 512-bit register.
fn spreads_one_of_64(code: &Function, inst: Value) -> bool {
    let from_64 = |inst: Value| code[code[inst].args[0]].ty.lane_count() >= 64;
    code[inst].ty.lane_count() >= 64
        && match &code[inst].op {
            Op::Shuffle(lanes) => from_64(inst) && lanes.iter().all_equal(),
            Op::Splat => {
                let lane = code[inst].args[0];
                code[lane].op == Op::ExtractLane && from_64(lane) && code.constant(code[lane].args[1]).is_some()
            }
            _ => false,
        }
}
