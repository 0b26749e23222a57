//! What vectors would make of one loop, whether Lathe's or LLVM's, with no code made.

use super::policy::{baseline::gets_vectors, baseline::is_ordinary, tune, worth};
use super::{Environment, Estimate, OUTER_GAIN, UNROLLINGS, check_allowed, prepare, sure_speed_up, transform};
use crate::ir::{Loop, Op};
use crate::plan::{Kind, Plan, Region, Shapes};

/// Estimates for a loop's copy come out a little different, and a version that then gets no vectors is a loss.
const MARGIN: f32 = 1.2;

pub struct Forecast {
    pub estimate: Estimate,
    /// That the data lets the vectors run for long.
    pub odds: f32,
    pub maker: Maker,
    /// The loop has LLVM's vectors even without Lathe.
    pub has_vectors: bool,
    /// The plan's iterations in one of the loop's.
    pub rolled: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maker {
    Lathe,
    Llvm,
    /// LLVM, for a loop that only fills or copies, or accesses lane by lane, and so runs at the speed of memory.
    LlvmMoving,
}

#[derive(PartialEq, Eq)]
pub enum NoGain {
    /// No other vector unit would change that.
    NoPlan,
    NotWorthIt,
}

/// The loop has `levels` levels.
pub fn forecast(env: &Environment, id: Loop, levels: u32) -> Result<Forecast, NoGain> {
    check_allowed(env, id, levels, 0.0).or(Err(NoGain::NoPlan))?;
    let (cx, plan) = prepare(env, id, None).or(Err(NoGain::NoPlan))?;
    let maker = match is_ordinary(&plan, &cx) {
        true if transform::why_serial(&plan).is_some() => return Err(NoGain::NoPlan),
        true if only_moves(&plan) || plan.guessed_stride.is_some() || goes_by_lanes(&plan) => Maker::LlvmMoving,
        true => Maker::Llvm,
        false => Maker::Lathe,
    };
    let unrollings = if maker == Maker::Lathe { UNROLLINGS } else { &[] };
    let estimate = tune::tune(&plan, &cx, unrollings).or(Err(NoGain::NotWorthIt))?;
    let is_taken =
        if maker == Maker::Lathe { worth::check(&plan, &cx, &estimate).is_ok() } else { estimate.speed_up > 1.0 };
    let beats =
        |&inner: &Loop| speed_up_alone(env, inner).is_none_or(|alone| estimate.speed_up >= alone * OUTER_GAIN * MARGIN);
    if !(is_taken && (cx.is_forced() || env.analyses.loops[id].children.iter().all(beats))) {
        return Err(NoGain::NotWorthIt);
    }
    let odds = worth::odds_of_paying(&plan, estimate.outlook);
    Ok(Forecast { estimate, odds, maker, has_vectors: gets_vectors(&plan, &cx), rolled: plan.rolled })
}

fn speed_up_alone(env: &Environment, id: Loop) -> Option<f32> {
    let (cx, plan) = prepare(env, id, None).ok()?;
    let estimate = tune::tune(&plan, &cx, UNROLLINGS).ok()?;
    worth::check(&plan, &cx, &estimate).ok().map(|()| sure_speed_up(&plan, &estimate))
}

fn only_moves(plan: &Plan) -> bool {
    plan[Region::BODY].nodes.iter().all(|&node| match plan[node].kind {
        Kind::Induction(_) => plan[node].ty.is_ptr(),
        ref kind => matches!(kind, Kind::Load(_) | Kind::Store(_) | Kind::Op(Op::Index(_))),
    })
}

fn goes_by_lanes(plan: &Plan) -> bool {
    let shapes = Shapes::new(plan);
    let accesses = plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)));
    accesses.into_iter().any(|access| shapes.of(plan.address(access)).stride().is_none())
}
