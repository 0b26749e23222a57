//! Finds the values that leave the loop, so that the fast path can run its last iteration too.

use crate::ir::{Emit, Op};
use crate::plan::{Kind, Node, Plan, Region};
use crate::vectorize::{Refusal, context::Context};

pub fn resolve_finish(plan: &mut Plan, _: &Context) -> Result<(), Refusal> {
    let mut is_known = true;
    plan.rewrite(|plan, node| {
        let value = (plan[node].kind == Kind::Last).then(|| last_value(plan, plan.operand(node)))?;
        is_known &= value.is_some();
        value
    });
    if let Some(finish) = plan.finish().filter(|_| !is_known) {
        plan.erase(finish);
    }
    Ok(())
}

/// `None` where it would need a partial result of a recurrence, which would then be no reduction.
fn last_value(plan: &mut Plan, value: Node) -> Option<Node> {
    let ty = plan[value].ty;
    let phi = plan.phis().into_iter().find(|&phi| plan.next(phi) == value);
    let phi = match (phi, plan.op(value)) {
        (Some(phi), _) => phi,
        _ if plan.is_invariant(value) || matches!(plan[value].kind, Kind::Induction(_)) => {
            return Some(plan.float(Kind::Last, ty, &[value]));
        }
        (_, Some((op, args)))
            if matches!(op, Op::Cast(_)) || plan.expression(&[value]).len() <= 32 && plan.inputs(value).is_empty() =>
        {
            let args = Vec::from(args);
            let args: Option<Vec<_>> = args.into_iter().map(|arg| last_value(plan, arg)).collect();
            return Some(plan.copy_with(value, &args?));
        }
        _ if plan.slice(&[value]).iter().any(|node| plan.phis().contains(node)) => return None,
        _ => {
            let unset = plan.poison(ty);
            plan.insert(Region::BODY, 0, Kind::Phi, ty, &[unset, value])
        }
    };
    Some(plan.float(Kind::Final, ty, &[phi]))
}
