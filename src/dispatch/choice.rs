//! The code that chooses between a loop and its versions.
//!
//! ```text
//! too short -> the loop
//! scalar start        searches only
//! level               high enough -> that version;  not yet known -> detect it, and ask again;  else -> the loop
//! ```

use super::level::Level;
use crate::analysis::scev::{Expander, Expr, Scev};
use crate::ir::{Block, Builder, Emit, Function, IntPred, Op, Type, Value};
use crate::plan::ScalarLoop;

/// A version is called only where it pays for its call, so the code round the original gets the registers and the straight path.
const TO_CALL: [u32; 2] = [1, 15];

/// Returns the values that the loop starts with. A search takes `start` steps first, if `after_start` more may follow.
pub fn build(
    scev: &Scev,
    scalar: &ScalarLoop,
    is_long: Option<Expr>,
    [start, after_start]: [u32; 2],
    levels: &[Level],
) -> Function {
    let function = &scev.analyses().function;
    let mut b = Builder::new(function.layout);
    let starts = scalar
        .phis
        .iter()
        .map(|&phi| function.incoming_from(phi, scalar.preheader).expect("the preheader is a predecessor"));
    let mut state: Vec<_> = starts.map(|start| b.host(function, start)).collect();
    let original = b.new_block();
    let phis: Vec<_> = state.iter().map(|&value| b.phi(original, b.type_of(value))).collect();
    let leave_unless = |b: &mut Builder, condition: Value, state: &[Value], weights: [u32; 2]| {
        phis.iter().zip(state).for_each(|(&phi, &value)| b.add_incoming(phi, b.block, value));
        b.block = fork(b, condition, original, weights);
    };

    if let Some(is_long) = is_long {
        let is_long = Expander::default().expand(scev, &mut b, is_long);
        let is_long = b.freeze(is_long);
        leave_unless(&mut b, is_long, &state, if start > 0 { [1, 1] } else { TO_CALL });
    }
    if start > 0 {
        if let Some(has_room) = scalar.has_room_to_start(scev, &mut b, start.saturating_add(after_start)) {
            leave_unless(&mut b, has_room, &state, [1, 1]);
        }
        state = scalar.start(&mut b, start, &state);
    }

    let (first, known) = (b.emit(Op::CpuLevel, Type::I8, &[]), b.new_block());
    let (level, is_unknown) = (b.phi(known, Type::I8), b.icmp_imm(IntPred::Eq, first, 0));
    b.add_incoming(level, b.block, first);
    b.block = fork(&mut b, is_unknown, known, [1, 1 << 20]);
    b.emit(Op::DetectCpu, Type::VOID, &[]);
    let second = b.emit(Op::CpuLevel, Type::I8, &[]);
    b.add_incoming(level, b.block, second);
    b.jump(known);

    b.block = known;
    for (index, &wanted) in levels.iter().enumerate().rev() {
        let has_it = b.icmp_imm(IntPred::Uge, level, wanted.number());
        let lower = (index > 0).then(|| b.new_block());
        match lower {
            Some(lower) => b.block = fork(&mut b, has_it, lower, [1, 1]),
            None => leave_unless(&mut b, has_it, &state, [7, 1]),
        }
        b.terminate(Op::Version(wanted.number()), &state, &[]);
        b.block = lower.unwrap_or(original);
    }
    b.terminate(Op::Return, &phis, &[]);
    b.function
}

/// Gives the new block for when the condition holds.
fn fork(b: &mut Builder, condition: Value, otherwise: Block, weights: [u32; 2]) -> Block {
    let then = b.new_block();
    b.function[b.block].weights = weights.into();
    b.branch(condition, then, otherwise);
    then
}
