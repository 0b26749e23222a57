//! Settles a cursor whose step depends on the data, by assuming that it takes its shortest one.
//!
//! Escaping, unescaping and UTF-8 decoding move by one for most characters, and by more for a few.

use super::{choices::Assumption, inductions};
use crate::ir::{BinOp, CastOp, Emit, Op, Type};
use crate::plan::{Cause, Kind, Node, Plan, Region};
use crate::vectorize::context::Context;
use itertools::Itertools;

/// The most choices that are assumed for one cursor.
const MAX_CHOICES: usize = 8;
/// The most recipes on the ways from a cursor to its next value, counting shared ones once for each way.
const MAX_VISITS: u32 = 256;

/// Returns whether it made a cursor an induction.
pub fn settle_cursor(plan: &mut Plan, cx: &Context) -> bool {
    let accesses = plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)));
    let addresses = plan.expression(&accesses.iter().map(|&access| plan.address(access)).collect_vec());
    let mut cursors = plan.phis().into_iter().filter(|phi| addresses.contains(phi));
    cursors.find_map(|phi| settled(plan, cx, phi)).map(|settled| *plan = settled).is_some()
}

fn settled(plan: &Plan, cx: &Context, phi: Node) -> Option<Plan> {
    // A cursor that may stand still is packing, which needs no assumption.
    let step = shortest_step(plan, phi, plan.next(phi), &mut { MAX_VISITS }).filter(|&step| step > 0)?;
    let mut trial = plan.clone();
    for _ in 0..MAX_CHOICES {
        let (condition, holds) = outermost_choice(&trial, phi, trial.next(phi))?;
        let choice = trial.negated(condition).unwrap_or(condition);
        let holds = holds == (choice == condition);
        trial.inputs(choice).iter().all(|&input| trial[input].region == Region::BODY).then_some(())?;
        let fails = if holds { trial.not(choice) } else { choice };
        Assumption { choice, value: trial.truth(holds), fails, premise: None }.make(&mut trial, Cause::Rare);
        if inductions::step_of(&mut trial, cx, phi).is_some_and(|found| trial.small(found) == Some(step)) {
            return Some(trial);
        }
    }
    None
}

/// The least value of `node` over all choices, with 0 for the phi. A way that is not constant does not count.
fn shortest_step(plan: &Plan, phi: Node, node: Node, visits: &mut u32) -> Option<i64> {
    *visits = visits.checked_sub(1)?;
    if node == phi {
        return Some(0);
    }
    let mut of = |node: &Node| shortest_step(plan, phi, *node, visits);
    match plan.op(node)? {
        (Op::Const(_), _) => plan.small(node),
        (Op::Cast(CastOp::ZExt), [flag]) if plan[*flag].ty == Type::BOOL => Some(0),
        (Op::Cast(CastOp::ZExt | CastOp::SExt), [narrow]) => of(narrow),
        (Op::Binary(BinOp::Add), [a, b]) => of(a)?.checked_add(of(b)?),
        (Op::Binary(BinOp::Mul), [a, b]) => of(a)?.checked_mul(plan.small(*b).filter(|&factor| factor > 0)?),
        (Op::Select, [_, a, b]) => [of(a), of(b)].into_iter().flatten().min(),
        _ => None,
    }
}

/// A condition that `node` hangs on, and the value that leads to the shortest step.
fn outermost_choice(plan: &Plan, phi: Node, node: Node) -> Option<(Node, bool)> {
    let step = |node: Node| shortest_step(plan, phi, node, &mut { MAX_VISITS }).unwrap_or(i64::MAX);
    match plan.op(node)? {
        (Op::Cast(CastOp::ZExt), &[flag]) if plan[flag].ty == Type::BOOL => Some((flag, false)),
        (Op::Select, &[condition, a, b]) => Some((condition, step(a) <= step(b))),
        (Op::Cast(CastOp::ZExt | CastOp::SExt) | Op::Binary(BinOp::Add | BinOp::Mul), args) => {
            args.iter().find_map(|&arg| outermost_choice(plan, phi, arg))
        }
        _ => None,
    }
}
