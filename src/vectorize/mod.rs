//! Decides which loops of a function get a fast path. `docs/vectorizer.md` describes how.

pub mod advice;
mod build;
mod codegen;
mod context;
mod facts;
pub mod forecast;
mod memory;
mod policy;
mod refusal;
pub mod start;
mod transform;
pub mod versions;

pub use context::{Context, Surroundings};
pub use policy::{cost::Costs, tune::Estimate};
pub use refusal::{Reason, Refusal};

use crate::analysis::profile::pays;
use crate::contain::contain;
use crate::ir::{Attributes, Function, Loop};
use crate::plan::{CountedExit, Plan, ScalarLoop, Shapes};
use crate::verify;
use itertools::Itertools;
use policy::{ordinary::is_ordinary, tune, worth};
use std::collections::BTreeMap;

/// An outer loop has to be this much better than its inner ones, since it is more code and needs longer counts.
const OUTER_GAIN: f32 = 1.5;
/// The most levels of loops in one plan.
const MAX_NEST: u32 = 3;
const UNROLLINGS: &[u32] = &[2, 4];
/// Below this heat, a loop is called cold.
const COLD: f32 = 0.1;

pub struct Choice {
    pub scalar: ScalarLoop,
    pub plan: Plan,
    pub estimate: Estimate,
    /// What `llvm::fast_path` puts in front of the loop.
    pub code: Function,
}

pub enum Verdict {
    Vectorized(Box<Choice>),
    Refused(Refusal),
    /// Lathe went wrong, as the text says.
    Failed(String),
}

impl<T: Into<Refusal>> From<T> for Verdict {
    fn from(refusal: T) -> Self {
        Self::Refused(refusal.into())
    }
}

impl Choice {
    pub fn summary(&self) -> String {
        let features = self.plan.features.iter().map(|feature| format!(", {feature}")).join("");
        format!("vectorized loop ({}{features})", self.estimate.tuning.main)
    }
}

/// Inner loops first. Loops that are vectorized already, or that the options exclude, get no verdict.
pub fn decide(around: &mut Surroundings) -> BTreeMap<Loop, Verdict> {
    let (analyses, mut verdicts) = (around.analyses, BTreeMap::new());
    // For each loop, its levels and the best speed-up within it.
    let mut nests = BTreeMap::<Loop, (u32, f32)>::new();
    for id in analyses.loops.iter() {
        let children = &analyses.loops[id].children;
        let levels = 1 + children.iter().map(|child| nests[child].0).max().unwrap_or(0);
        let inner = children.iter().map(|child| nests[child].1).fold(0.0, f32::max);
        let mut best = inner;
        let is_done = analyses.loops[id].latch.is_some_and(|latch| analyses.function[latch].hints.is_vectorized);
        if is_done {
            best = f32::INFINITY;
        } else if around.options.selects_loop(analyses, id) {
            let verdict = match contain(|| choose(around, id, levels, &mut best)) {
                Ok(Ok(choice)) => Verdict::Vectorized(Box::new(choice)),
                Ok(Err(verdict)) => verdict,
                Err(panic) => Verdict::Failed(panic),
            };
            if matches!(verdict, Verdict::Vectorized(_)) && levels > 1 {
                let nested = verdicts.iter_mut().filter(|(other, _)| analyses.loops.encloses(id, **other));
                nested.for_each(|(_, verdict)| *verdict = Verdict::Refused(Reason::OuterIsBetter.into()));
            }
            // These leave the inner loops their own fast paths, for the other counts.
            let verdict = match verdict {
                Verdict::Failed(_) => verdict,
                _ if !versions::may_apply(around, id, levels) || check_allowed(around, id, levels, inner).is_err() => {
                    verdict
                }
                _ => contain(|| versions::add(around, id, verdict)).unwrap_or_else(Verdict::Failed),
            };
            verdicts.insert(id, verdict);
        }
        nests.insert(id, (levels, best));
    }
    verdicts
}

/// `best` comes in as the best speed-up of an inner loop, and goes out with this loop's counted.
fn choose(around: &mut Surroundings, id: Loop, levels: u32, best: &mut f32) -> Result<Choice, Verdict> {
    let (analyses, options) = (around.analyses, around.options);
    let is_doomed = options.panic_in.as_ref().is_some_and(|names| names.is_match(&analyses.demangled_name()));
    assert!(!is_doomed, "the option panic-in asked for this");
    check_allowed(around, id, levels, *best)?;
    let scalar = build::scalar_loop(around, id)?;
    let mut cx = Context::new(around, scalar);
    check_heat(&cx)?;
    let plan = transform::plan_loop(&mut cx)?;
    let is_ordinary = is_ordinary(&plan, &mut cx) && !options.force;
    // An ordinary loop is priced only for comparison with the one around it.
    if is_ordinary && analyses.loops[id].parent.is_none_or(|parent| build::scalar_loop(cx.around, parent).is_err()) {
        return Err(cx.handicap.unwrap_or(Reason::Ordinary.into()).into());
    }
    let estimate = tune::tune(&plan, &mut cx, UNROLLINGS)?;
    if levels > 1 && estimate.speed_up < *best * OUTER_GAIN {
        return Err(Reason::InnerIsBetter.into());
    }
    worth::check(&plan, &cx, &estimate).map_err(|reason| cx.handicap.take().unwrap_or(reason.into()))?;
    *best = if cx.is_guess { estimate.speed_up.min(1.0) } else { estimate.speed_up };
    if is_ordinary {
        return Err(cx.handicap.unwrap_or(Reason::Ordinary.into()).into());
    }
    if estimate.tuning.stakes.start > 0 {
        cx.scalar.counted = CountedExit::of(&mut cx.around.scev, id);
    }
    let code = codegen::generate(&plan, &Shapes::new(&plan), cx.around, &cx.scalar, estimate.tuning).code;
    verify::code::check(&code, &cx.subject()).map_err(Verdict::Failed)?;
    Ok(Choice { scalar: cx.scalar, plan, estimate, code })
}

/// Before any time goes into a plan: no fast path is smaller than two copies of the loop.
fn check_heat(cx: &Context) -> Result<(), Reason> {
    let least = 2 * cx.around.function().size(&cx.scalar.planned);
    match cx.outlook.heat {
        _ if cx.is_forced() || pays(cx.outlook, 1.0, least) => Ok(()),
        ..COLD => Err(Reason::Cold),
        _ => Err(Reason::Bulky(least)),
    }
}

fn check_allowed(around: &Surroundings, id: Loop, levels: u32, inner: f32) -> Result<(), Reason> {
    let (function, loops) = (around.function(), &around.analyses.loops);
    let is_off = |other: Loop| {
        loops[other]
            .latch
            .map(|latch| function[latch].hints)
            .is_some_and(|hints| hints.vectorize == Some(false) || hints.width == Some(1))
    };
    Err(if around.target.unit().bits < 64 || function.attributes.contains(Attributes::NO_IMPLICIT_FLOAT) {
        Reason::NoVectors
    } else if function.attributes.intersects(Attributes::OPTIMIZE_SIZE | Attributes::COLD) && !around.options.force {
        Reason::Cold
    } else if inner.is_infinite() {
        Reason::InnerIsBetter
    } else if levels > MAX_NEST {
        Reason::TooDeep(MAX_NEST)
    } else if is_off(id)
        || loops[id].children.iter().any(|&child| is_off(child) || loops[child].children.iter().copied().any(is_off))
    {
        Reason::Pragma
    } else {
        return Ok(());
    })
}
