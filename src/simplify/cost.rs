//! A rough count of cycles, to weigh a closed form against the iterations that it replaces.

use crate::ir::{BinOp, Block, CastOp, Function, Op, Value};

fn instruction(function: &Function, value: Value) -> u64 {
    let inst = &function[value];
    let by_constant = || function.constant(inst.args[1]);
    let is_shift = || by_constant().is_some_and(|int| int.unsigned().count_ones() == 1);
    match inst.op {
        Op::Binary(BinOp::UDiv | BinOp::URem | BinOp::Mul) if is_shift() => 1,
        Op::Binary(op) if op.division().is_some() => {
            if by_constant().is_some() {
                5
            } else {
                30
            }
        }
        Op::Binary(BinOp::Mul) => 2,
        Op::Phi(_) | Op::Freeze | Op::Jump | Op::Return | Op::Marker(_) => 0,
        Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt) => 0,
        _ => 1,
    }
}

/// Running each of the blocks once.
pub fn of_blocks(function: &Function, blocks: impl IntoIterator<Item = Block>) -> u64 {
    blocks.into_iter().flat_map(|block| &function[block].insts).map(|&inst| instruction(function, inst)).sum()
}

/// A loop in a fragment halves a count; this many rounds are those of the short loops that matter here.
const ROUNDS: u64 = 4;

pub fn of_fragment(fragment: &Function) -> u64 {
    let repeated = fragment.blocks.keys().filter(|&block| fragment[block].succs.contains(&block));
    of_blocks(fragment, fragment.blocks.keys()) + (ROUNDS - 1) * of_blocks(fragment, repeated)
}
