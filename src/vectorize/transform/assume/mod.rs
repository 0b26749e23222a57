//! Assumptions that make a loop ordinary, and the cheapest way to discharge each.

pub mod caps;
mod cells;
mod choices;
mod chosen;
mod cursors;
mod finish;
pub mod hoist;
mod inductions;
pub mod likely;
pub mod linear;
pub mod nests;
mod periods;
mod phases;
mod unroll;

pub use caps::cap_guards;
pub use choices::Assumption;
pub use finish::resolve_finish;
pub use nests::hoist_inner_guards;

use crate::plan::{Kind, Plan};
use crate::vectorize::{Refusal, context::Context};

/// Each round makes one assumption.
const MAX_ROUNDS: usize = 200;

/// Turns as many values as it can into invariants and inductions.
pub fn straighten(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let rules: [fn(&mut Plan, &Context) -> bool; _] = [
        |plan, _| inductions::as_digits(plan),
        inductions::recognize,
        |plan, _| unroll::drop_unentered(plan),
        |plan, _| nests::drop_uniform_masks(plan),
        nests::hoist_inner_load,
        hoist::hoist_loads,
        cells::promote_cell,
        periods::unroll_period,
        |plan, _| phases::settle_phase(plan),
        choices::settle_choice,
        chosen::free_chosen_phi,
        |plan, _| choices::settle_index_test(plan),
        linear::split_chosen_address,
        |plan, _| linear::split_overlapping_load(plan),
        linear::straighten_operand,
        phases::settle_refill,
        likely::assume_count,
        likely::assume_distance,
        unroll::assume_brief,
        cursors::settle_cursor,
    ];
    for _ in 0..MAX_ROUNDS {
        plan.sweep();
        if !rules.iter().any(|rule| rule(plan, cx)) {
            break;
        }
    }
    Ok(())
}

/// A store that the assumptions rule out would still need overlap checks, which may never pass.
pub fn drop_excluded_stores(plan: &mut Plan, _: &Context) -> Result<(), Refusal> {
    for store in plan.find(Kind::writes) {
        if plan.never_runs(store) {
            plan.erase(store);
        }
    }
    Ok(())
}
