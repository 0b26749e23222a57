//! The shapes that lowering relies on.
//!
//! - What is outside the body is uniform.
//! - A recipe that is not varying is made from none that is, and is no recurrence of the body.
//! - A uniform load has a uniform address.
//! - On samples, neighbouring lanes of a value that is computed from inductions differ by its stride.

use super::samples::{SAMPLES, Sample};
use super::{Checked, Fault, recipes, section};
use crate::ir::Int;
use crate::plan::{Kind, Node, Plan, Region, Shape};
use crate::verify::ensure;
use itertools::Itertools;

pub fn check(plan: &Plan, shape_of: &dyn Fn(Node) -> Shape) -> Checked {
    for node in recipes(plan) {
        let (shape, recipe) = (shape_of(node), &plan[node]);
        if section(plan, node) != Region::BODY {
            ensure!(shape == Shape::UNIFORM, Fault::at(plan, node, "a uniform shape"));
        } else if shape != Shape::Varying {
            let (operands, must_be_uniform) = match recipe.kind {
                Kind::Op(_) | Kind::Induction(_) | Kind::Lane => (&recipe.args[..], false),
                Kind::Phi if recipe.region != Region::BODY => (&recipe.args[..], false),
                Kind::Load(_) => (&recipe.args[..1], true),
                Kind::Part(_) if matches!(plan[recipe.args[0]].kind, Kind::Loop(_)) => continue,
                _ => return Err(Fault::at(plan, node, "a varying shape")),
            };
            let fits = |&arg: &Node| shape_of(arg).stride().is_some_and(|stride| stride == 0 || !must_be_uniform);
            if let Some(index) = operands.iter().position(|arg| !fits(arg)) {
                return Err(Fault::in_operand(plan, node, index, &format!("a shape that makes the result {shape:?}")));
            }
        }
    }
    check_strides(plan, shape_of)
}

fn check_strides(plan: &Plan, shape_of: &dyn Fn(Node) -> Shape) -> Checked {
    let is_computed = |&node: &Node| {
        let is_known =
            |other: Node| matches!(plan[other].kind, Kind::Op(_) | Kind::Induction(_)) || plan.is_invariant(other);
        section(plan, node) == Region::BODY && plan.expression(&[node]).into_iter().all(is_known)
    };
    let strided = recipes(plan).filter_map(|node| Some((node, shape_of(node).stride()?)));
    let strided = strided.filter(|(node, _)| is_computed(node)).collect_vec();
    for seed in 0..SAMPLES / 4 {
        let iterations = [seed, seed + 1].map(|iteration| Int::new(64, iteration));
        let [mut first, mut second] = iterations.each_ref().map(|iteration| Sample::new(plan, seed, iteration));
        for &(node, stride) in &strided {
            let found = second.value(node).sub(&first.value(node));
            let fault = || Fault::at(plan, node, &format!("lanes that differ by {stride}, not by {found}"));
            ensure!(found == Int::new(found.bits(), stride), fault());
        }
    }
    Ok(())
}
