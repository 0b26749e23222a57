//! Decides which loops of a function get a fast path. `docs/vectorizer.md` describes how.

pub mod advice;
mod build;
mod codegen;
mod context;
mod evolution;
mod facts;
pub mod forecast;
mod policy;
mod refusal;
pub mod start;
mod transform;
pub mod versions;

pub use codegen::Rest;
pub use context::{Context, Environment};
pub use policy::tune::Estimate;
pub use refusal::{Reason, Refusal};

use crate::analysis::profile::pays;
use crate::contain::contain;
use crate::ir::{Attributes, Function, Loop};
use crate::plan::{CountedExit, Plan, ScalarLoop, Shapes};
use crate::verify;
use itertools::Itertools;
use policy::{baseline::is_ordinary, tune, worth};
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
pub fn decide(env: &Environment) -> BTreeMap<Loop, Verdict> {
    let (analyses, mut verdicts) = (env.analyses, BTreeMap::new());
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
        } else if env.options.selects_loop(analyses, id) {
            let verdict = match contain(|| choose(env, id, levels, &mut best)) {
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
                _ if !versions::may_apply(env, id, levels) || check_allowed(env, id, levels, inner).is_err() => verdict,
                _ => contain(|| versions::add(env, id, verdict)).unwrap_or_else(Verdict::Failed),
            };
            verdicts.insert(id, verdict);
        }
        nests.insert(id, (levels, best));
    }
    verdicts
}

/// `best` comes in as the best speed-up of an inner loop, and goes out with this loop's counted.
fn choose(env: &Environment, id: Loop, levels: u32, best: &mut f32) -> Result<Choice, Verdict> {
    let (analyses, options) = (env.analyses, env.options);
    let is_doomed = options.panic_in.as_ref().is_some_and(|names| names.is_match(&analyses.demangled_name()));
    assert!(!is_doomed, "the option panic-in asked for this");
    check_allowed(env, id, levels, *best)?;
    let (cx, plan) = prepare(env, id, None)?;
    let is_ordinary = is_ordinary(&plan, &cx) && !options.force;
    let refuse = |reason: Reason| transform::why_serial(&plan).unwrap_or(reason.into());
    // An ordinary loop is priced only for comparison with the one around it.
    if is_ordinary && analyses.loops[id].parent.is_none_or(|parent| build::scalar_loop(env, parent).is_err()) {
        return Err(refuse(Reason::Ordinary).into());
    }
    let estimate = tune::tune(&plan, &cx, UNROLLINGS)?;
    if levels > 1 && estimate.speed_up < *best * OUTER_GAIN {
        return Err(Reason::InnerIsBetter.into());
    }
    worth::check(&plan, &cx, &estimate).map_err(refuse)?;
    *best = sure_speed_up(&plan, &estimate);
    if is_ordinary {
        return Err(refuse(Reason::Ordinary).into());
    }
    realize(cx, plan, estimate)
}

/// What a loop around this one has to beat. A stride that is only guessed counts for nothing.
fn sure_speed_up(plan: &Plan, estimate: &Estimate) -> f32 {
    if plan.guessed_stride.is_some() { estimate.speed_up.min(1.0) } else { estimate.speed_up }
}

/// A scheduled plan for the loop, or for its records with this many fields.
fn prepare<'a, 'b>(
    env: &'b Environment<'a>,
    id: Loop,
    fields: Option<u32>,
) -> Result<(Context<'a, 'b>, Plan), Verdict> {
    let mut cx = Context { fields, ..Context::new(env, build::scalar_loop(env, id)?) };
    cx.outlook.heat *= fields.map_or(1.0, |_| versions::ODDS);
    check_heat(&cx)?;
    worth::check_run(cx.outlook, &cx)?;
    transform::plan_loop(&cx).map(|plan| (cx, plan))
}

fn realize(mut cx: Context, plan: Plan, estimate: Estimate) -> Result<Choice, Verdict> {
    if estimate.tuning.stakes.start > 0 {
        cx.scalar.counted = CountedExit::of(&mut cx.env.scev(), cx.scalar.id);
    }
    let code = codegen::generate(&plan, &Shapes::new(&plan), cx.env, &cx.scalar, estimate.tuning).code;
    verify::code::check(&code, &cx.subject()).map_err(Verdict::Failed)?;
    Ok(Choice { scalar: cx.scalar, plan, estimate, code })
}

/// Before any time goes into a plan: no fast path is smaller than two copies of the loop.
fn check_heat(cx: &Context) -> Result<(), Reason> {
    let least = 2 * cx.env.function().size(&cx.scalar.planned);
    match cx.outlook.heat {
        _ if cx.is_forced() || pays(cx.outlook, 1.0, least) => Ok(()),
        ..COLD => Err(Reason::Cold),
        _ => Err(Reason::Bulky(least)),
    }
}

fn check_allowed(env: &Environment, id: Loop, levels: u32, inner: f32) -> Result<(), Reason> {
    let (function, loops) = (env.function(), &env.analyses.loops);
    let is_off = |other: Loop| {
        loops[other]
            .latch
            .map(|latch| function[latch].hints)
            .is_some_and(|hints| hints.vectorize == Some(false) || hints.width == Some(1))
    };
    Err(if env.target.unit().bits < 64 || function.attributes.contains(Attributes::NO_IMPLICIT_FLOAT) {
        Reason::NoVectors
    } else if function.attributes.intersects(Attributes::OPTIMIZE_SIZE | Attributes::COLD) && !env.options.force {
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
