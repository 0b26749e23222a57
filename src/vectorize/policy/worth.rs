//! How much code a loop is worth. Without a profile, this is read from the loop's shape and its function's size.
//!
//! Most loops of a large function are cold or short, and a search there usually ends within a few steps. So they
//! get compact code, have to promise more, and share a budget.

use crate::analysis::Analyses;
use crate::ir::{BinOp, Block, Emit, Function, IntPred, Loop, Op};
use crate::plan::{Cause, Feature, Kind, Node, Plan};
use crate::vectorize::{Choice, Reason, Refusal, Verdict, context::Context};
use itertools::Itertools;
use std::collections::BTreeMap;

/// A function of up to this many instructions is there for the sake of its loops.
const SMALL_FUNCTION: usize = 200;
const FEW_LOOPS: usize = 2;
/// No guess is worth more instructions than this.
const MAX_GUESS: usize = 900;
/// A function may grow by this many instructions for loops that rest on a guess, and by one for each `GROWTH_DIVISOR`.
const BASE_GROWTH: usize = 250;
const GROWTH_DIVISOR: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    Ample,
    Tight,
}

impl Room {
    pub fn of(plan: &Plan, cx: &Context) -> Self {
        let analyses = cx.around.analyses;
        let is_one_of_many = rests_on_guess(plan) && analyses.loops.iter().nth(FEW_LOOPS).is_some();
        // A parser that keeps its position in memory is skipping to the next token, which is near.
        let moves_cursor = is_search(plan) && plan.features.contains(&Feature::ValueInMemory) && writes(plan);
        if is_prominent(cx) && !is_one_of_many && !moves_cursor { Self::Ample } else { Self::Tight }
    }
}

/// The least estimate that is worth the code. Even the lowest is only just beyond the cost model's error.
pub fn least_speed_up(plan: &Plan, cx: &Context) -> f32 {
    match (Room::of(plan, cx), rests_on_guess(plan)) {
        (Room::Ample, false) => 1.3,
        (Room::Ample, true) => 2.2,
        (Room::Tight, false) => 1.6,
        (Room::Tight, true) if is_buried(cx) && is_search(plan) => 10.0,
        (Room::Tight, true) => 4.0,
    }
}

fn is_prominent(cx: &Context) -> bool {
    let analyses = cx.around.analyses;
    let size = |blocks: &[Block]| size_of_blocks(&analyses.function, blocks);
    size(analyses.dominators.order()) <= SMALL_FUNCTION.max(3 * size(&analyses.loops[cx.scalar.id].blocks))
}

/// Whether the loop is a small part of a large function. `main` runs once, so what time it takes is in its loops.
fn is_buried(cx: &Context) -> bool {
    !is_prominent(cx) && cx.around.analyses.demangled_name().rsplit("::").next() != Some("main")
}

/// Whether the plan pays only if the data lets it run for long.
pub fn rests_on_guess(plan: &Plan) -> bool {
    !plan.find(|kind| matches!(kind, Kind::Guard(Cause::Exit | Cause::Rare))).is_empty()
}

fn is_search(plan: &Plan) -> bool {
    !plan.find(|kind| *kind == Kind::Guard(Cause::Exit)).is_empty()
}

fn writes(plan: &Plan) -> bool {
    !plan.find(Kind::writes).is_empty()
}

/// Refuses, before any time goes into them, the guesses that are seldom right.
pub fn refuse_long_shots(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    if cx.around.options.force {
        return Ok(());
    }
    let guards = |causes: &[Cause]| plan.find(|kind| matches!(kind, Kind::Guard(cause) if causes.contains(cause)));
    let needs_null = |&guard: &Node| match plan.comparison(plan[guard].args[0], true) {
        Some((IntPred::Ne, a, b)) => plan[a].ty.is_ptr() && plan.is_zero(b) && depends_on_data(plan, guard),
        _ => false,
    };
    if let Some(guard) = guards(&[Cause::Rare]).into_iter().find(needs_null) {
        return Err(Reason::MostlyNull.at(plan[guard].origin));
    }
    let is_involved = writes(plan) || !guards(&[Cause::Rare]).is_empty();
    let mut exits = guards(&[Cause::Exit, Cause::Latch]).into_iter();
    if is_involved && exits.any(|exit| depends_on_data(plan, exit)) && is_buried(cx) {
        return Err(Reason::Buried.into());
    }
    Ok(())
}

/// Whether a guard tests something that is loaded from a new address in each iteration.
fn depends_on_data(plan: &Plan, guard: Node) -> bool {
    let moves = |load: Node| plan.inputs(plan[load].args[0]).iter().any(|&input| plan[input].kind == Kind::Phi);
    plan.slice(&[guard]).into_iter().any(|node| matches!(plan[node].kind, Kind::Load(_)) && moves(node))
}

fn size_of_blocks(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| function[block].insts.len()).sum()
}

/// A loop that gathers digits or refills a bit buffer ends before its number is full.
pub fn refuse_filling(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    let filling = plan.phis().into_iter().find(|&phi| !cx.around.options.force && fills_up(plan, phi));
    filling.map_or(Ok(()), |phi| Err(Reason::Filling.at(plan[phi].origin)))
}

/// Whether each iteration pushes the phi up by three bits or more, so that its old ones are soon lost.
fn fills_up(plan: &Plan, phi: Node) -> bool {
    let cycle = plan.expression(&plan[phi].args[1..]);
    let pushes = |user: &Node| match plan.op(*user) {
        Some((Op::Binary(BinOp::Shl), &[_, bits])) => plan.small(bits).is_some_and(|bits| bits >= 3),
        Some((Op::Binary(BinOp::Mul), &[_, factor])) => {
            plan.as_constant(factor).and_then(|int| int.to_u64()).is_some_and(|factor| factor >= 8 && factor % 2 == 0)
        }
        _ => false,
    };
    plan[phi].users.iter().filter(|user| cycle.contains(user)).dedup().exactly_one().is_ok_and(pushes)
}

/// Refuses the guesses that the function has no room for, the least promising first.
pub fn keep_to_budget(analyses: &Analyses, verdicts: &mut BTreeMap<Loop, Verdict>) {
    let mut left = BASE_GROWTH + size_of_blocks(&analyses.function, analyses.dominators.order()) / GROWTH_DIVISOR;
    let guesses = verdicts.values_mut().filter_map(|verdict| match verdict {
        Verdict::Vectorized(choice) if rests_on_guess(&choice.plan) => {
            Some((choice.estimate.speed_up, growth(analyses, choice), choice.estimate.tuning.room, verdict))
        }
        _ => None,
    });
    for (rank, (speed_up, growth, room, verdict)) in guesses.sorted_by(|a, b| b.0.total_cmp(&a.0)).enumerate() {
        if growth > MAX_GUESS {
            *verdict = Verdict::Refused(Reason::Unprofitable(speed_up).into());
        } else if growth > left && rank > 0 && room == Room::Tight {
            *verdict = Verdict::Refused(Reason::Crowded.into());
        } else {
            left = left.saturating_sub(growth);
        }
    }
}

/// The fast path, and a copy of the loop for its scalar start.
fn growth(analyses: &Analyses, choice: &Choice) -> usize {
    let fast_path: usize = choice.code.blocks.values().map(|block| block.insts.len()).sum();
    fast_path + size_of_blocks(&analyses.function, &analyses.loops[choice.scalar.id].blocks)
}
