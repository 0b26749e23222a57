//! Gives a plain step to counters that have one whenever the loop goes on, as Rust's `..=` and `chunks` do.

use super::{Change, Simplification};
use crate::analysis::scev::Scev;
use crate::ir::{Builder, Emit, Loop, Op};

pub fn straighten(scev: &mut Scev, target: Loop, result: &mut Simplification) -> Option<()> {
    let analyses = scev.analyses();
    let (function, latch) = (&analyses.function, analyses.loops[target].latch?);
    for phi in function.phis(analyses.loops[target].header) {
        let (_, next) = scev.start_and_next(phi)?;
        let is_plain = matches!(function[next].op, Op::Binary(_) | Op::Index(_))
            && matches!(function[next].args[..], [from, by] if from == phi && function[by].op.is_leaf());
        if is_plain || !scev.is_integer(phi) {
            continue;
        }
        let (now, then) = (scev.expr(phi), scev.expr(next));
        let Some((_, step)) = scev.affine_in(now, target) else { continue };
        if let Some(amount) = scev.as_constant(step).filter(|_| scev.add(now, step) != then) {
            let mut b = Builder::new(function.layout);
            let (from, amount) = (b.host(function, phi), b.emit(Op::Const(amount), function[phi].ty.as_int(), &[]));
            let stepped = b.advance(from, amount);
            let change = Change::Step { phi, latch, fragment: b.finish(&[stepped]) };
            result.add(target, None, "gave a counter a constant step", change);
        }
    }
    Some(())
}
