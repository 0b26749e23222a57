//! The plan does only what the scalar loop may do.
//!
//! - No recipe has a flag that makes poison, and float sums and products are reordered only with permission.
//! - Each store stands for one of the scalar loop's, and is not speculative.
//! - Memory is read ahead only where that is allowed. A read within a page has no mask, is in the body
//!   itself, and is a first-fault load or is kept in its page as `pages` describes.
//!
//! Once the plan is scheduled:
//! - No store precedes a guard, and nothing that may trap precedes a guard that can cancel it.
//! - Every cap is tested before the first block, and every store is done before the fast path leaves.

use super::{Checked, Fault, Subject, pages, recipes};
use crate::ir::{BinOp, Effects, Flags, Op};
use crate::plan::{Fold, Kind, Node, Plan, Reach, Region};
use crate::verify::ensure;

pub fn check(plan: &Plan, subject: &Subject) -> Checked {
    for node in recipes(plan) {
        check_flags(plan, node)?;
        if plan[node].kind.writes() {
            check_store(plan, node, subject)?;
        } else {
            check_reach(plan, node, subject)?;
        }
    }
    if plan.is_scheduled { check_order(plan) } else { Ok(()) }
}

fn reach(plan: &Plan, node: Node) -> Reach {
    plan[node].kind.access().map_or(Reach::Certain, |access| access.reach)
}

fn check_flags(plan: &Plan, node: Node) -> Checked {
    let flags = plan[node].flags;
    ensure!(Flags::PERMISSIONS.contains(flags), Fault::at(plan, node, "no flag that makes poison"));
    if let Kind::Scan(op) | Kind::Reduce(Fold::Combine(op)) = &plan[node].kind {
        let rounds = matches!(op, Op::Binary(BinOp::FAdd | BinOp::FMul));
        ensure!(!rounds || flags.contains(Flags::REASSOC), Fault::at(plan, node, "permission to reassociate"));
    }
    Ok(())
}

fn check_store(plan: &Plan, node: Node, subject: &Subject) -> Checked {
    let origin = plan[node].origin.map(|origin| &subject.function()[origin]);
    let is_planned = |block| subject.scalar.planned.contains(&block);
    let is_known =
        origin.is_some_and(|inst| matches!(inst.op, Op::Store { .. } | Op::Copy) && inst.block.is_some_and(is_planned));
    ensure!(is_known, Fault::at(plan, node, "a store that the scalar loop makes"));
    ensure!(reach(plan, node) == Reach::Certain, Fault::at(plan, node, "a store that is not speculative"));
    Ok(())
}

fn check_reach(plan: &Plan, node: Node, subject: &Subject) -> Checked {
    let fault = |expected| Fault::at(plan, node, expected);
    let own = reach(plan, node);
    // In the first lane such a load reads just what the scalar loop does, and the others read no more.
    if own == Reach::Certain || own == Reach::Page && plan.is_invariant(plan.address(node)) {
        return Ok(());
    }
    ensure!(subject.may_speculate, fault("no speculation in this function"));
    if own != Reach::Object {
        let is_unmasked = plan.mask(node).is_some_and(|mask| plan.is_true(mask));
        ensure!(is_unmasked && plan[node].region == Region::BODY, fault("a load that the first lane certainly makes"));
        let stays = || subject.readable_span.is_some_and(|span| pages::stays_in_page(plan, node, span));
        ensure!(own == Reach::FirstFault || stays(), fault("a cap at the end of its page"));
    }
    Ok(())
}

fn check_order(plan: &Plan) -> Checked {
    let (mut store, mut trap) = (None, None);
    for node in plan.within(Region::BODY) {
        let kind = &plan[node].kind;
        if let Kind::Guard(cause) = kind
            && let Some(early) = store.or(trap.filter(|_| cause.cancels()))
        {
            return Err(Fault::at(plan, early, &format!("a place after `{}`", plan.describe(node))));
        }
        store = store.or(kind.writes().then_some(node));
        trap =
            trap.or((kind.effects().contains(Effects::TRAPS) && reach(plan, node) == Reach::Certain).then_some(node));
    }
    let mut after_last_test =
        plan[Region::ENTRY].nodes.iter().rev().take_while(|&&node| plan[node].kind != Kind::TestCaps);
    if let Some(&cap) = after_last_test.find(|&&node| matches!(plan[node].kind, Kind::Cap(_))) {
        return Err(Fault::at(plan, cap, "a test that it leaves room for a block"));
    }
    let mut after_finish = plan[Region::RESUME].nodes.iter().skip_while(|&&node| plan[node].kind != Kind::Finish);
    let late = after_finish.find(|&&node| plan[node].kind.writes());
    late.map_or(Ok(()), |&store| Err(Fault::at(plan, store, "a place before the fast path can finish")))
}
