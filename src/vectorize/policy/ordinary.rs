//! The loops that LLVM's vectorizer does as well, and that are left to it.

use crate::host::Features;
use crate::plan::{Feature, Kind, Node, Plan, Region};
use crate::vectorize::context::Context;

/// LLVM finds a last index only if it can spare a value of the index's type to mean "none".
const MAX_INDEXED_COUNT: u64 = 1 << 31;

pub fn is_ordinary(plan: &Plan, cx: &mut Context) -> bool {
    let finds_last = finds_last_index(plan)
        && cx.around.scev.max_trip_count(cx.scalar.id).is_some_and(|count| count < MAX_INDEXED_COUNT);
    let is_loaded = |&delayed: &Node| matches!(plan[plan[delayed].args[1]].kind, Kind::Load(_) | Kind::Previous);
    let is_known = |feature: &Feature| match feature {
        Feature::NarrowSum => {
            cx.around.target.unit().features.contains(Features::DOT_PRODUCT) && cx.around.sums_bytes(cx.scalar.id)
        }
        Feature::DelayedValue => plan.find(|kind| *kind == Kind::Previous).iter().all(is_loaded),
        Feature::Selection => finds_last,
        _ => false,
    };
    let stores = plan.find(|kind| matches!(kind, Kind::Store(_)));
    plan.features.iter().all(is_known) && stores.into_iter().all(|store| plan.is_true(plan[store].args[2]))
}

/// LLVM blends a vector of indices, so on narrower data it has fewer lanes than the plan.
fn finds_last_index(plan: &Plan) -> bool {
    let &[selection] = &plan.find(|kind| matches!(kind, Kind::Selection(..)))[..] else { return false };
    let Kind::Selection(None, region) = plan[selection].kind else { return false };
    let &[index] = &plan[plan.terminator(region)].args[..] else { return false };
    let loads = plan.find(|kind| matches!(kind, Kind::Load(_)));
    plan[index].kind == Kind::Induction(Region::BODY)
        && plan[index].ty.is_int()
        && plan.small(plan[index].args[1]).is_some_and(|step| step > 0)
        && loads.into_iter().all(|load| plan[load].ty.bits() >= plan[index].ty.bits())
}
