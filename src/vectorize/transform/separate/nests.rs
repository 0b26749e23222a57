//! Shows that the lanes of an outer loop keep to their own columns.
//!
//! If inner loops move two accesses only by whole rows, they can meet only where their addresses agree
//! modulo the row's length. That holds however long the inner loops run.

use super::walk::Walk;
use crate::ir::{BinOp, Emit, IntPred, Intrinsic};
use crate::plan::{Kind, Node, Plan, Retry};
use crate::vectorize::Context;
use dashu_int::ops::Gcd;

/// More than any block has.
const MANY_LANES: i64 = 1024;

/// Whether different lanes are, or have now been made, sure to touch different bytes.
pub fn keep_to_columns(plan: &mut Plan, cx: &Context, a: &Walk, b: &Walk) -> bool {
    let rows: Vec<Node> = a.inner.iter().chain(&b.inner).map(|inner| inner.1).collect();
    let (true, Some(stride), Some(other_stride)) =
        (a.is_exact && b.is_exact && !rows.is_empty(), plan.small(a.step), plan.small(b.step))
    else {
        return false;
    };
    let [start_a, start_b, row] = cx.expressions(plan, [a.start, b.start, rows[0]]);
    let mut scev = cx.env.scev();
    let gap = scev.sub(start_b, start_a);

    if let Some(lengths) = rows.iter().map(|&row| plan.small(row).map(i64::unsigned_abs)).collect::<Option<Vec<_>>>() {
        let length = lengths.into_iter().fold(stride.abs_diff(other_stride), |a, b| a.gcd(b));
        let divisor = scev.constant(crate::ir::Int::new(plan[a.step].ty.bits(), length));
        let remainder = scev.divide(gap, divisor).1;
        let Some(gap) = scev.as_constant(remainder).and_then(|gap| gap.to_i64()) else { return false };
        let meets = |lanes: i64| {
            let shift = i128::from(gap) + i128::from(lanes) * i128::from(stride);
            let (lowest, span) = (
                i128::from(a.low) - i128::from(b.high) + 1,
                i128::from(a.high - a.low) + i128::from(b.high - b.low) - 1,
            );
            (shift - lowest).rem_euclid(length.into()) < span
        };
        let lanes = (1..MANY_LANES).find(|&lanes| meets(lanes) || meets(-lanes)).unwrap_or(MANY_LANES);
        if lanes >= 4 {
            plan.max_lanes = plan.max_lanes.min(lanes as u32);
        }
        return lanes >= 4;
    }

    let remainder = scev.divide(gap, row).1;
    let is_aligned = scev.is_zero(remainder);
    drop(scev);
    let width = a.high.max(b.high) - a.low.min(b.low);
    let is_one_column = is_aligned && width.unsigned_abs() <= stride.unsigned_abs();
    if !is_one_column
        || stride != other_stride
        || rows.iter().any(|&other| cx.difference(plan, other, rows[0]) != Some(0))
    {
        return false;
    }
    let (length, lanes) = (plan.intrinsic(Intrinsic::Abs, &[rows[0]]), plan.float(Kind::Width, plan[rows[0]].ty, &[]));
    let block = plan.binary_imm(BinOp::Mul, lanes, stride.unsigned_abs());
    let fits = plan.icmp(IntPred::Uge, length, block);
    plan.require(fits, Retry::Never);
    true
}
