//! Sees a phi as one that changes under a condition.

use crate::ir::{Emit, Op};
use crate::plan::{Node, Plan};

/// The phi takes `value` where `hit` holds, and else stays.
#[derive(Clone, Copy)]
pub struct Update {
    pub phi: Node,
    pub hit: Node,
    pub value: Node,
}

pub fn update(plan: &mut Plan, phi: Node) -> Update {
    fn split(plan: &mut Plan, node: Node, phi: Node, depth: u32) -> (Node, Node) {
        if node == phi {
            return (plan.truth(false), plan.poison(plan[phi].ty));
        }
        if let Some((Op::Select, &[condition, a, b])) = plan.op(node).filter(|_| depth > 0) {
            let ((hit_a, value_a), (hit_b, value_b)) = (split(plan, a, phi, depth - 1), split(plan, b, phi, depth - 1));
            return (plan.select(condition, hit_a, hit_b), plan.select(condition, value_a, value_b));
        }
        (plan.truth(true), node)
    }
    let (hit, value) = split(plan, plan.next(phi), phi, 6);
    Update { phi, hit, value }
}
