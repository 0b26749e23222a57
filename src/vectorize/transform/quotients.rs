//! Finds the inductions that are divided by a constant.

use crate::ir::{BinOp, Emit, Op, Sign};
use crate::plan::{Kind, Node, Plan, Region};

const MAX_DIVISOR: u64 = 1 << 12;

/// Whether the value is computed from an induction that is divided by a constant.
pub fn has_quotient(plan: &Plan, value: Node) -> bool {
    plan.expression(&[value]).into_iter().any(|node| division(plan, node).is_some())
}

/// The induction that the recipe divides, by what, and with which signedness.
pub fn division(plan: &Plan, node: Node) -> Option<(Node, u32, Sign)> {
    let (&Op::Binary(op), &[dividend, amount]) = plan.op(node)? else { return None };
    let amount = plan.as_constant(amount)?.to_u64()?;
    let (divisor, sign) = match op {
        BinOp::LShr => (1_u64.checked_shl(amount.try_into().ok()?)?, Sign::Unsigned),
        BinOp::AShr => (1_u64.checked_shl(amount.try_into().ok()?)?, Sign::Signed),
        BinOp::UDiv | BinOp::SDiv => (amount, op.division()?),
        _ => return None,
    };
    let is_wide = (32..=plan.count_type().bits()).contains(&plan[node].ty.bits());
    (plan[dividend].kind == Kind::Induction(Region::BODY) && is_wide && (2..=MAX_DIVISOR).contains(&divisor))
        .then_some((dividend, divisor as u32, sign))
}
