//! A load that reads ahead cannot enter a page that the scalar loop might not read.
//!
//! On samples, one of these holds:
//! - The caps that pause the fast path end it before the load leaves the pages of its first iteration.
//! - The load leaves a page only where a block begins, and so in a first lane.

use super::samples::{SAMPLES, Sample};
use crate::ir::{Int, Sign};
use crate::plan::{Kind, Limit, Node, Plan, Region};

pub fn stays_in_page(plan: &Plan, load: Node, page: u32) -> bool {
    let [address] = plan.args(load);
    let is_linear = plan.is_invariant(address) || plan[address].kind == Kind::Induction(Region::BODY);
    is_linear && (0..SAMPLES).all(|seed| stays_on_sample(plan, load, page.into(), seed) == Some(true))
}

fn stays_on_sample(plan: &Plan, load: Node, page: i128, seed: u64) -> Option<bool> {
    let ([address], bytes) = (plan.args(load), i128::from(plan[load].ty.bytes()));
    let iterations = [0, 1].map(|iteration| Int::new(64, iteration));
    let [mut first, mut second] = iterations.each_ref().map(|iteration| Sample::new(plan, seed, iteration));
    let number = |int: Int, sign| i128::try_from(int.value(sign)).ok();
    let stride = number(second.value(address).sub(&first.value(address)), Sign::Signed)?;
    let place = number(first.value(address), Sign::Unsigned)? % page;
    let end = (place + bytes + page - 1) / page * page;

    let room = if stride > 0 { end - place - bytes } else { place };
    let Some(inside) = room.checked_div(stride.abs()).map(|steps| steps + 1) else { return Some(true) };
    let pauses = plan[Region::ENTRY].nodes.iter().filter(|&&node| plan[node].kind == Kind::Cap(Limit::Pause));
    let allowed = pauses.filter_map(|&cap| number(first.value(plan.allowed(cap)), Sign::Unsigned)).min();

    let (width, next) = (i128::from(first.width()), place + inside * stride);
    let leaves_cleanly = next >= end || next + bytes <= 0;
    let is_aligned = leaves_cleanly && inside % width == 0 && page % (width * stride) == 0;
    Some(is_aligned || allowed.is_some_and(|allowed| allowed <= inside))
}
