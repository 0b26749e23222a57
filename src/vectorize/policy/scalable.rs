//! The scalable widths that a plan can have on its target.

use super::tune::natural_lanes;
use crate::host::Features;
use crate::ir::Lanes;
use crate::plan::{Plan, Shapes};
use crate::vectorize::codegen::{Blocks, Width, has_predicated_form};
use crate::vectorize::context::Context;

/// The largest `vscale` that SVE and RISC-V allow.
const MAX_SVE_SCALE: u32 = 16;
const MAX_RVV_SCALE: u32 = 1024;

/// A width that the user asks for is a fixed one.
pub fn is_wanted(cx: &Context) -> bool {
    let asked = cx.env.options.vf.or(cx.env.function()[cx.scalar.latch].hints.width);
    cx.env.target.unit().features.intersects(Features::SCALABLE) && asked.is_none()
}

pub fn has_form(plan: &Plan, cx: &Context) -> bool {
    !widths(plan, &Shapes::new(plan), cx).is_empty()
}

/// Whether a block stays within the plan's limit on every processor.
pub fn is_within_limit(plan: &Plan, cx: &Context, width: Width) -> bool {
    let scale = if cx.env.target.unit().features.contains(Features::RVV) { MAX_RVV_SCALE } else { MAX_SVE_SCALE };
    width.total() * scale <= plan.max_lanes
}

/// Each is for a loop whose blocks may be short, and which so needs no tail.
pub fn widths(plan: &Plan, shapes: &Shapes, cx: &Context) -> Vec<Width> {
    if !is_wanted(cx) {
        return Vec::new();
    }
    let (target, unit) = (cx.env.target, cx.env.target.unit());
    let blocks = if unit.features.contains(Features::RVV) { Blocks::Counted } else { Blocks::Masked };
    (natural_lanes(plan, unit.scalable_bits, u32::MAX).into_iter())
        .map(|min| Width { lanes: Lanes { min, scalable: true }, parts: 1, blocks })
        .filter(|&width| is_within_limit(plan, cx, width) && has_predicated_form(plan, shapes, target, width))
        .collect()
}
