//! Chooses the code for the iterations that vectors leave.

use super::baseline;
use crate::plan::{Kind, Limit, Plan, Region};
use crate::vectorize::codegen::{Rest, Stakes};
use crate::vectorize::context::Context;

/// Unrolling gains nothing in a run of up to this many iterations.
const SHORT_RUN: u32 = 16;

pub fn choose(plan: &Plan, cx: &Context, stakes: Stakes) -> Rest {
    let hints = cx.env.function()[cx.scalar.latch].hints;
    let has = |test: fn(&Kind) -> bool| plan[Region::ENTRY].nodes.iter().any(|&node| test(&plan[node].kind));
    let may_leave_many = plan.pauses() || stakes.start > 0 || has(|kind| *kind == Kind::Cap(Limit::Check));
    // Short runs do not get as far as a version.
    let is_version = cx.env.function().heat.is_some();
    if may_leave_many || !baseline::is_more_than_scalar(plan, cx) {
        Rest::Original
    } else if is_version
        && !has(|kind| matches!(kind, Kind::Require(_)))
        && stakes.break_even <= SHORT_RUN
        && !hints.has_others
        && hints.vectorize.is_none()
    {
        Rest::Rolled
    } else {
        Rest::Copy
    }
}
