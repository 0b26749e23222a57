//! Whether a fast path is worth its code: the share of the loop's time that it is expected to save, times the loop's
//! heat, against the instructions that it adds. What it can lose is bounded apart from this, by its `Stakes`.

use super::tune::Estimate;
use crate::analysis::profile::{LEAST_SAVING, Outlook, odds, pays};
use crate::ir::{BinOp, Block, Emit, IntPred, Op};
use crate::plan::{Cause, Kind, Node, Plan, Region};
use crate::vectorize::{Reason, Refusal, context::Context};
use itertools::Itertools;

const LEAST_STEPS: u32 = 3;
/// The odds that the data lets a guess run for long.
const GOOD_GUESS: f32 = 0.4;
/// Even in a large function, where a search is usually a skip to the next token, some are long.
const LONG_SEARCH: f32 = 0.26;

pub fn check(plan: &Plan, cx: &Context, estimate: &Estimate) -> Result<(), Reason> {
    let (outlook, saving) = (cx.outlook, 1.0 - 1.0 / estimate.speed_up);
    let expected = saving * odds_of_paying(plan, outlook);
    if cx.is_forced() {
        Ok(())
    } else if is_all_serial(plan) || has_short_chains(plan, cx) {
        Err(Reason::Unprofitable(1.0))
    } else if saving < LEAST_SAVING {
        Err(Reason::Unprofitable(estimate.speed_up))
    } else if estimate.worst_speed_up < 1.0 - LEAST_SAVING {
        Err(Reason::Risky)
    } else if expected < LEAST_SAVING {
        Err(Reason::LongShot(estimate.speed_up))
    } else {
        pays(outlook, expected, estimate.growth).then_some(()).ok_or(Reason::Bulky(estimate.growth))
    }
}

/// LLVM keeps interleaved recurrences in registers of their own, which a vector beats only with several steps of each.
fn has_short_chains(plan: &Plan, cx: &Context) -> bool {
    plan.placed().into_iter().any(|node| match plan[node].kind {
        Kind::Compose(_, distance @ 2..) => {
            cx.around.target.unit().bits < LEAST_STEPS * distance * plan[node].ty.bits()
        }
        _ => false,
    })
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
    let function = cx.around.function();
    let odds_of_failing = |guard: Node| {
        let [fails] = plan.args(guard);
        let test = plan[plan.negated(fails).unwrap_or(fails)].origin?;
        let decides = |&&block: &&Block| function[function.terminator(block)].args[..] == [test];
        let block = *cx.scalar.planned.iter().find(decides)?;
        let taken = odds(function, block, |to| to == function[block].succs[0])?;
        Some(match (&function[test].op, plan.comparison(fails, true)) {
            (&Op::ICmp(own), Some((failing, ..))) if own == failing => taken,
            (&Op::ICmp(own), Some((failing, ..))) if own == failing.inverse() => 1.0 - taken,
            _ => taken.min(1.0 - taken),
        })
    };
    let guards = plan.find(|kind| matches!(kind, Kind::Guard(Cause::Rare | Cause::Detour)));
    let failing = guards.into_iter().filter_map(odds_of_failing).reduce(|a, b| a + b);
    failing.map_or(cx.outlook.run, |failing| Some(1.0 / (failing + cx.outlook.run.map_or(1e-6, f32::recip))))
}

/// Whether the plan pays only if the data lets it run for long.
pub fn rests_on_guess(plan: &Plan) -> bool {
    !plan.find(|kind| matches!(kind, Kind::Guard(Cause::Exit | Cause::Rare))).is_empty()
}

pub fn is_search(plan: &Plan) -> bool {
    !plan.find(|kind| *kind == Kind::Guard(Cause::Exit)).is_empty()
}

/// Refuses, before any time goes into it, a guess that most pointers are null.
pub fn refuse_long_shots(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    let needs_null = |&guard: &Node| match plan.comparison(plan[guard].args[0], true) {
        Some((IntPred::Ne, a, b)) => plan[a].ty.is_ptr() && plan.is_zero(b) && depends_on_data(plan, guard),
        _ => false,
    };
    let guards = plan.find(|kind| *kind == Kind::Guard(Cause::Rare));
    let guard = guards.into_iter().filter(|_| !cx.is_forced() && cx.outlook.run.is_none()).find(needs_null);
    guard.map_or(Ok(()), |guard| Err(Reason::MostlyNull.at(plan[guard].origin)))
}

/// Whether a guard tests something that is loaded from a new address in each iteration.
fn depends_on_data(plan: &Plan, guard: Node) -> bool {
    let moves = |load: Node| plan.inputs(plan[load].args[0]).iter().any(|&input| plan[input].kind == Kind::Phi);
    plan.slice(&[guard]).into_iter().any(|node| matches!(plan[node].kind, Kind::Load(_)) && moves(node))
}

/// A loop that gathers digits or refills a bit buffer ends before its number is full.
pub fn refuse_filling(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    let filling =
        plan.phis().into_iter().find(|&phi| !cx.is_forced() && cx.outlook.run.is_none() && fills_up(plan, phi));
    filling.map_or(Ok(()), |phi| Err(Reason::Filling.at(plan[phi].origin)))
}

/// Whether each iteration pushes the phi up by three bits or more, so that its old ones are soon lost.
fn fills_up(plan: &Plan, phi: Node) -> bool {
    let cycle = plan.slice(&plan[phi].args[1..]);
    let pushes = |user: &Node| match plan.op(*user) {
        Some((Op::Binary(BinOp::Shl), &[_, bits])) => plan.small(bits).is_some_and(|bits| bits >= 3),
        Some((Op::Binary(BinOp::Mul), &[_, factor])) => {
            plan.as_constant(factor).and_then(|int| int.to_u64()).is_some_and(|factor| factor >= 8 && factor % 2 == 0)
        }
        _ => false,
    };
    plan[phi].users.iter().filter(|user| cycle.contains(user)).dedup().exactly_one().is_ok_and(pushes)
}
