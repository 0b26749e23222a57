//! Chooses between ways to compute one value, before a plan has a width.

use crate::host::{Measure, Operand};
use crate::ir::{Emit, Lanes, Type};
use crate::plan::{Node, Plan};
use crate::vectorize::context::Context;
use std::collections::BTreeSet;

/// What a pure recipe costs for as many lanes as a register has bytes, with `ty` giving the type to use for each value.
pub fn price(plan: &Plan, cx: &Context, node: Node, ty: impl Fn(Node) -> Type) -> u32 {
    let Some((op, args)) = plan.op(node).filter(|_| !plan.is_invariant(node)) else { return 0 };
    let lanes = Lanes::fixed((cx.env.target.unit().bits / 8).max(2));
    let operand = |&arg: &Node| Operand {
        ty: ty(arg).vector(lanes),
        constant: plan.as_constant(arg).map(|int| int.resize(ty(arg).bits(), crate::ir::Sign::Unsigned)),
        is_splat: plan.is_invariant(arg),
    };
    cx.env.costs.operation(op, ty(node).vector(lanes), &Vec::from_iter(args.iter().map(operand)), Measure::Throughput)
}

/// The first of those that cost least. What all of them are computed from does not count.
pub fn cheapest(plan: &Plan, cx: &Context, spellings: &[Node]) -> Node {
    let recipes: Vec<BTreeSet<Node>> = spellings.iter().map(|&root| plan.expression(&[root])).collect();
    let total = |own: &BTreeSet<Node>| -> u32 {
        let unshared = own.iter().filter(|node| !recipes.iter().all(|other| other.contains(node)));
        unshared.map(|&node| price(plan, cx, node, |value| plan[value].ty)).sum()
    };
    *spellings.iter().zip(&recipes).min_by_key(|spelling| total(spelling.1)).expect("there is a spelling").0
}
