//! Whether a fast path is worth its code: the share of the loop's time that it is expected to save, times the loop's
//! heat, against the instructions that it adds. What it can lose is bounded apart from this, by its `Stakes`.

use super::{baseline, tune::Estimate};
use crate::analysis::profile::{LEAST_SAVING, Outlook, POINTER_IS_SET, odds, plan_pays};
use crate::ir::{Block, IntPred, Op};
use crate::plan::{Algebra, Cause, Kind, Node, Plan, Region};
use crate::vectorize::{Reason, context::Context};

/// No fast path pays for entering it in fewer iterations.
const LEAST_RUN: f32 = 12.0;
/// The odds that the data lets a guess run for long.
const GOOD_GUESS: f32 = 0.4;
/// Even in a large function, where a search is usually a skip to the next token, some are long.
const LONG_SEARCH: f32 = 0.26;

/// Before any time goes into a plan.
pub fn check_run(outlook: Outlook, cx: &Context) -> Result<(), Reason> {
    outlook.run.filter(|&run| run < LEAST_RUN && !cx.is_forced()).map_or(Ok(()), |run| Err(Reason::ShortRuns(run)))
}

pub fn check(plan: &Plan, cx: &Context, estimate: &Estimate) -> Result<(), Reason> {
    let (outlook, saving) = (estimate.outlook, 1.0 - 1.0 / estimate.speed_up);
    let odds = odds_of_paying(plan, outlook);
    if cx.is_forced() {
        Ok(())
    } else if is_all_serial(plan) || baseline::keeps_chains_in_registers(plan, cx) || baseline::folds_steps(plan) {
        Err(Reason::Unprofitable(1.0))
    } else if saving < LEAST_SAVING {
        Err(Reason::Unprofitable(estimate.speed_up))
    } else if estimate.worst_speed_up < 1.0 - LEAST_SAVING {
        Err(Reason::Risky)
    } else if odds * saving < LEAST_SAVING {
        Err(Reason::LongShot(estimate.speed_up))
    } else {
        plan_pays(outlook, saving, odds, estimate.growth).then_some(()).ok_or(Reason::Bulky(estimate.growth))
    }
}

/// Whether vectors would only fetch operands and addresses for work that goes lane by lane.
fn is_all_serial(plan: &Plan) -> bool {
    let mut kinds = plan[Region::BODY].nodes.iter().map(|&node| &plan[node].kind);
    let only_fetches = |kind: &Kind| {
        matches!(
            kind,
            Kind::Serial(_) | Kind::Induction(_) | Kind::Load(_) | Kind::Op(Op::Index(_) | Op::Cast(_) | Op::Freeze)
        )
    };
    kinds.clone().any(|kind| matches!(kind, Kind::Serial(_))) && kinds.all(only_fetches)
}

/// Where the length of a run is known, the estimate has it already.
pub fn odds_of_paying(plan: &Plan, outlook: Outlook) -> f32 {
    match outlook.run {
        None if is_search(plan) => LONG_SEARCH.max(GOOD_GUESS * outlook.heat),
        None if rests_on_guess(plan) => GOOD_GUESS,
        _ => 1.0,
    }
}

/// The outlook's run, shortened by the weights of the branches that the plan assumes to go one way.
pub fn run_between_guards(plan: &Plan, cx: &Context) -> Option<f32> {
    let function = cx.env.function();
    let odds_of_failing = |guard: Node| {
        let [fails] = plan.args(guard);
        let test = plan[plan.negated(fails).unwrap_or(fails)].origin?;
        let decides = |&&block: &&Block| function[function.terminator(block)].args[..] == [test];
        let block = *cx.scalar.planned.iter().find(decides)?;
        let Some(taken) = odds(function, block, |to| to == function[block].succs[0]) else {
            let (pred, pointer, null) = plan.comparison(fails, true)?;
            return (pred == IntPred::Ne
                && plan[pointer].ty.is_ptr()
                && plan.is_zero(null)
                && plan[pointer].kind.access().is_some())
            .then_some(POINTER_IS_SET);
        };
        Some(match (&function[test].op, plan.comparison(fails, true)) {
            (&Op::ICmp(own), Some((failing, ..))) if own == failing => taken,
            (&Op::ICmp(own), Some((failing, ..))) if own == failing.inverse() => 1.0 - taken,
            _ => taken.min(1.0 - taken),
        })
    };
    let guards = plan.find(|kind| matches!(kind, Kind::Guard(Cause::Rare | Cause::Detour)));
    let failing = guards.into_iter().filter_map(odds_of_failing).reduce(|a, b| a + b);
    let run = cx.outlook.run.or_else(|| run_until_empty(plan));
    failing.map_or(run, |failing| Some(1.0 / (failing + run.map_or(1e-6, f32::recip))))
}

/// A number that is only ever shifted, as a bit writer's buffer is while it is drained, is soon empty.
fn run_until_empty(plan: &Plan) -> Option<f32> {
    let run = |node: Node| {
        let [_, factor, term] = plan.args(node);
        let shift = plan.small(factor).filter(|&factor| factor != 0 && plan.is_zero(term))?.trailing_zeros();
        (shift > 0).then(|| plan[node].ty.bits() as f32 / shift as f32 / 2.0)
    };
    plan.find(|kind| *kind == Kind::Compose(Algebra::Affine, 1)).into_iter().filter_map(run).reduce(f32::min)
}

/// Whether the plan pays only if the data lets it run for long.
pub fn rests_on_guess(plan: &Plan) -> bool {
    !plan.find(|kind| matches!(kind, Kind::Guard(Cause::Exit | Cause::Rare))).is_empty()
}

pub fn is_search(plan: &Plan) -> bool {
    !plan.find(|kind| *kind == Kind::Guard(Cause::Exit)).is_empty()
}
