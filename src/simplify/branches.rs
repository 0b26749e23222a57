//! Branches that always go one way, and tests that are implied by others.

use super::{Change, Simplification};
use crate::analysis::scev::{Node, Scev};
use crate::ir::{BinOp, Block, Builder, Emit, Function, IntPred, Loop, Op, Type, Value};

/// The most branches of one loop that are looked at.
const MAX_BRANCHES: usize = 64;
/// In a function of more blocks than this, only checks are looked at.
const MAX_PLAIN_BLOCKS: usize = 48;

pub fn decide(scev: &mut Scev, target: Loop, result: &mut Simplification) {
    let analyses = scev.analyses();
    let function = &analyses.function;
    let own = analyses.loops[target].blocks.iter().copied().filter(|&b| analyses.loops.innermost(b) == Some(target));
    for block in own.filter(|&block| condition(function, block).is_some()).take(MAX_BRANCHES) {
        let (mut b, branch) = (Builder::new(function.layout), function.terminator(block));
        let (message, condition) = if let Some(dead) = dead_edge(scev, block) {
            let message = match function.leads_to_panic(dead) {
                true => "removed a check that can never fail",
                false => "removed a branch that is never taken",
            };
            (message, b.int(Type::BOOL, function[block].succs[0] != dead))
        } else if let Some(enough) = sufficient_part(scev, block, target) {
            ("removed an exit test that another one implies", b.host(function, enough))
        } else {
            continue;
        };
        result.add(target, Some(branch), message, Change::Condition { block, fragment: b.finish(&[condition]) });
    }
}

fn condition(function: &Function, block: Block) -> Option<Value> {
    let (inst, succs) = (&function[function.terminator(block)], &function[block].succs);
    (inst.op == Op::Branch && succs[0] != succs[1] && !function[inst.args[0]].op.is_leaf()).then(|| inst.args[0])
}

/// The successor that the branch at the end of a loop's block never goes to.
pub fn dead_edge(scev: &mut Scev, block: Block) -> Option<Block> {
    let analyses = scev.analyses();
    let (function, loops) = (&analyses.function, &analyses.loops);
    let (target, condition) = (loops.innermost(block)?, condition(function, block)?);
    let succs = &function[block].succs;
    if let Some(&failure) = succs.iter().find(|&&succ| function.leads_to_panic(succ)) {
        return scev.never_goes(block, failure).then_some(failure);
    }
    // Elsewhere a proof is worth trying only in a small function, and if nothing but the loop's own variables decide.
    if analyses.dominators.order().len() > MAX_PLAIN_BLOCKS {
        return None;
    }
    let e = scev.expr(condition);
    let is_variable = |&leaf: &_| match *scev.node(leaf) {
        Node::Value(value) => scev.is_invariant(leaf, target) || matches!(function[value].op, Op::Phi(_)),
        _ => true,
    };
    if !scev.leaves(e).iter().all(is_variable) || (scev.is_invariant(e, target) && scev.as_constant(e).is_none()) {
        return None;
    }
    let exit = succs.iter().copied().find(|&succ| !loops.contains(target, succ));
    if exit.is_some() && loops.exits(function, target).nth(1).is_none() {
        return None;
    }
    succs
        .iter()
        .copied()
        .filter(|&succ| exit.is_none_or(|exit| exit == succ))
        .find(|&succ| scev.never_goes(block, succ))
}

/// The operand of the latch's "and" or "or" that alone gives the same answer.
fn sufficient_part(scev: &mut Scev, block: Block, target: Loop) -> Option<Value> {
    let analyses = scev.analyses();
    let function = &analyses.function;
    let whole = condition(function, block).filter(|_| analyses.loops[target].latch == Some(block))?;
    // The second operand of a select may be poison where the first decides.
    let parts = match (&function[whole].op, &function[whole].args[..]) {
        (Op::Binary(BinOp::And | BinOp::Or), parts) => parts,
        (Op::Select, parts) => &parts[..1],
        _ => return None,
    };
    let e = scev.expr(whole);
    scev.is_computable(e, target).then_some(())?;
    parts.iter().copied().find(|&part| {
        let part = scev.expr(part);
        scev.prove(IntPred::Eq, e, part, block)
    })
}
