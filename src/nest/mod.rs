//! Decides which loop nests of a function are restructured, and how. `docs/nests.md` describes it.

pub mod arrays;
pub mod block;
mod build;
mod codegen;
mod cost;
mod dependence;
mod fusion;
mod order;
mod refusal;
mod reorder;
mod streaming;
mod survey;
pub mod tree;

pub use build::exit_of;
pub use refusal::{Reason, Refusal};

use crate::analysis::{
    Analyses,
    affine::Counter,
    profile::{Outlook, pays},
    scev::Scev,
};
use crate::contain::contain;
use crate::cost::Costs;
use crate::host::{Aliasing, Target};
use crate::ir::{Attributes, Function, Loop, LoopHints, Marker, Op};
use crate::options::Options;
use arrays::Arrays;
use block::{Band, Block};
use cost::{Model, TYPICAL_TRIPS};
use dependence::Budget;
use itertools::Itertools;
use order::Order;
use reorder::Reorderer;
use std::collections::BTreeMap;
use tree::{Kind, Nest};

const MAX_LEVELS: u32 = 6;
const MAX_INSTRUCTIONS: usize = 600;
const MAX_LOOPS: usize = 12;
/// The most nests that are read in one function.
const MAX_NESTS: usize = 64;
/// The new code is several times the size of the nest, so it must gain well.
const LEAST_SPEED_UP: f32 = 1.35;
/// A nest that saves fewer cycles than this at its largest is not worth its tests.
const LEAST_SAVING: f32 = 400.0;
/// An outer loop has to leave at most this much of the time that its inner ones leave.
const OUTER_SHARE: f32 = 0.9;
/// A wide block needs a larger nest, so each further vector has to save this share of the time.
const PRICE_OF_WIDTH: f32 = 0.02;

pub struct Choice {
    /// The nest as it is written, without what nothing depends on.
    pub original: Nest,
    pub nest: Nest,
    pub block: Block,
    pub arrays: Arrays,
    /// Goes before the loop. It ends in `Return` for the loop to run after all, and otherwise in `Finish`.
    pub code: Function,
    /// The cycles that it saves each time that the loop is entered.
    saving: f32,
    outlook: Outlook,
}

pub struct Forecast {
    pub outlook: Outlook,
    /// The new code does not run unless this loop has at least `least` iterations in the whole nest.
    pub innermost: Loop,
    pub least: u64,
    /// Nor unless each of these has so many at its longest.
    pub runs: Vec<(Loop, u32)>,
}

pub enum Verdict {
    Restructured(Box<Choice>),
    Refused(Refusal),
    /// Lathe went wrong, as the text says.
    Failed(String),
}

impl Choice {
    pub fn summary(&self) -> String {
        let (block, sizes) = (&self.block, self.block.sizes);
        let band = Band::new(&self.nest, block.rows, block.lanes);
        let [new, old] = [&self.nest, &self.original].map(|nest| nest.loops().map(|inner| inner.counter).collect_vec());
        let is_interchanged = !old.iter().filter(|counter| new.contains(counter)).eq(&new);

        let panels = block
            .kernels
            .iter()
            .flat_map(|kernel| kernel.panels.iter().map(move |&node| (node, band.kernel(kernel).counter)));
        let transposed =
            panels.map(|(node, kernel)| cost::is_transposed(&self.nest.nodes[node], block.lanes, kernel)).collect_vec();
        let features = [
            (is_interchanged, "interchanged"),
            (new.len() < old.len(), "fused"),
            (!band.before().is_empty() || !band.after().is_empty(), "distributed"),
            (block.kernels.iter().any(|kernel| !band.kernel(kernel).lag.is_zero()), "wavefront"),
            (block.kernels.iter().any(|kernel| kernel.is_ragged.contains(&true)), "range split"),
            (transposed.contains(&false), "packed"),
            (transposed.contains(&true), "transposed"),
            (block.stages.iter().any(|stage| !stage.is_vector), "scalar stage"),
            (self.arrays.list.iter().any(|array| array.rows.is_table()), "row pointers"),
            (!self.arrays.suspects.is_empty(), "overlap tests"),
        ];
        let features = features.iter().filter(|feature| feature.0).map(|feature| format!(", {}", feature.1)).join("");
        let rows = block.rows.map(|_| format!("{} rows of ", sizes.rows)).unwrap_or_default();
        format!("restructured nest ({rows}{} x {} lanes{features})", sizes.parts, sizes.lanes)
    }
}

struct Planner<'a> {
    analyses: &'a Analyses,
    options: &'a Options,
    target: &'a dyn Target,
    aliasing: &'a dyn Aliasing,
    scev: Scev<'a>,
    costs: Costs<'a>,
    budget: Budget,
}

/// What would be restructured for a target. Nothing has been verified.
pub fn forecast(
    analyses: &Analyses,
    options: &Options,
    target: &dyn Target,
    aliasing: &dyn Aliasing,
) -> BTreeMap<Loop, Forecast> {
    let foresee = |(id, verdict)| {
        let Verdict::Restructured(choice) = verdict else { return None };
        let (nest, block) = (&choice.nest, &choice.block);
        let band = Band::new(nest, block.rows, block.lanes);
        let loops = band.counters().into_iter().chain(block.kernels.first().map(|kernel| band.kernel(kernel).counter));
        let innermost = loops.map(|counter| nest.counters[counter]).max_by_key(|&inner| analyses.loops[inner].depth)?;
        let trips = codegen::least_trips(band, block);
        let least = trips.iter().map(|entry| u64::from(entry.1)).product();
        let varies =
            |inner: &tree::Loop| inner.highs.iter().any(|high| (high.clone() - &inner.low).as_constant().is_none());
        let runs =
            trips.iter().filter(|entry| varies(entry.0)).map(|&(inner, least)| (nest.counters[inner.counter], least));
        Some((id, Forecast { outlook: choice.outlook, innermost, least, runs: runs.collect() }))
    };
    decide(analyses, options, target, aliasing).into_iter().filter_map(foresee).collect()
}

/// Inner nests first. Innermost loops, nests that Lathe has changed and those that the options exclude get no verdict.
/// No choice has been verified yet.
pub fn decide(
    analyses: &Analyses,
    options: &Options,
    target: &dyn Target,
    aliasing: &dyn Aliasing,
) -> BTreeMap<Loop, Verdict> {
    if options.no_nests || analyses.loops.iter().all(|id| analyses.loops[id].parent.is_none()) {
        return BTreeMap::new();
    }
    let (scev, costs, budget) = (Scev::new(analyses), Costs::new(target), <_>::default());
    let mut planner = Planner { analyses, options, target, aliasing, scev, costs, budget };
    let (loops, mut verdicts) = (&analyses.loops, BTreeMap::new());
    // For each loop, the cycles that the verdicts within it save each time that it is entered.
    let mut savings = BTreeMap::<Loop, f32>::new();
    for id in loops.iter().filter(|&id| !loops[id].children.is_empty()) {
        let inner: f32 = loops[id].children.iter().filter_map(|child| savings.get(child)).sum();
        let inner = if inner > 0.0 { inner * planner.trips(id) } else { 0.0 };
        savings.insert(id, inner);
        let is_done = |hints: LoopHints| hints.is_vectorized || hints.is_restructured;
        if !options.selects_loop(analyses, id)
            || loops[id].blocks.iter().any(|&block| is_done(analyses.function[block].hints))
        {
            continue;
        }
        let attempt =
            || if verdicts.len() < MAX_NESTS { planner.choose(id, inner) } else { Err(Reason::TooLarge.into()) };
        let verdict = match contain(attempt) {
            Ok(Ok(choice)) => {
                savings.insert(id, choice.saving.max(f32::MIN_POSITIVE));
                verdicts.retain(|&other, _| !loops.encloses(id, other));
                Verdict::Restructured(Box::new(choice))
            }
            Ok(Err(refusal)) => Verdict::Refused(refusal),
            Err(panic) => Verdict::Failed(panic),
        };
        verdicts.insert(id, verdict);
    }
    verdicts
}

impl Planner<'_> {
    fn trips(&mut self, id: Loop) -> f32 {
        self.scev.max_trip_count(id).unwrap_or(u64::MAX).min(TYPICAL_TRIPS) as f32
    }

    fn check_allowed(&self, id: Loop) -> Result<(), Reason> {
        let (function, loops, unit) = (&self.analyses.function, &self.analyses.loops, self.target.unit());
        let inside = loops[id].blocks.iter().filter_map(|&block| loops.innermost(block)).unique().collect_vec();
        let insts = || loops[id].blocks.iter().flat_map(|&block| &function[block].insts);
        let is_free = |hints: LoopHints| LoopHints { must_progress: false, ..hints } == LoopHints::default();
        let has_unsafe_floats = unit.floats_are_unsafe && insts().any(|&inst| function[inst].ty.is_float());
        let has = |attributes| function.attributes.intersects(attributes);
        Err(
            if unit.bits < 128
                || !unit.has_system
                || function.layout.pointer.bits() != 64
                || has(Attributes::NO_IMPLICIT_FLOAT)
                || has_unsafe_floats
            {
                Reason::NoVectors
            } else if has(Attributes::OPTIMIZE_SIZE | Attributes::COLD) && !self.options.force {
                Reason::Cold
            } else if has(Attributes::SANITIZED | Attributes::STRICT_FP) {
                Reason::Observed
            } else if inside.len() > MAX_LOOPS
                || inside.iter().any(|&inner| loops[inner].depth - loops[id].depth >= MAX_LEVELS)
                || insts().count() > MAX_INSTRUCTIONS
            {
                Reason::TooLarge
            } else if !inside.iter().all(|&inner| loops[inner].latch.is_none_or(|latch| is_free(function[latch].hints)))
            {
                Reason::Pragma
            } else if self.analyses.is_in_funclet(loops[id].header) {
                Reason::Control
            } else {
                return Ok(());
            },
        )
    }

    /// `inner` is what the nests inside the loop save without it.
    fn choose(&mut self, id: Loop, inner: f32) -> Result<Choice, Refusal> {
        let (analyses, options, host) = (self.analyses, self.options, &self.analyses.function);
        self.check_allowed(id)?;
        let outlook = Outlook::new(&mut self.scev, id, &[]);
        if outlook.heat == 0.0 && !options.force {
            return Err(Reason::Cold.into());
        }
        let mut written = build::read(&mut self.scev, id)?;
        reorder::rebase_triangles(&mut written);
        let mut original = written.clone();
        original.prune();
        check_errno(&original)?;
        let insts = analyses.loops[id].blocks.iter().flat_map(|&block| &host[block].insts).copied();
        let scopes = insts.filter(|&inst| host[inst].op == Op::Marker(Marker::ScopeDecl)).collect_vec();
        let may_alias = arrays::lasting(self.aliasing, &scopes);
        let arrays = Arrays::new(&mut original, &may_alias)?;
        written.nodes.clone_from(&original.nodes);
        let survey = survey::Survey::new(&written, &may_alias)?;
        let trips = original.counters.iter().map(|(counter, &of)| (counter, self.trips(of))).collect();
        let model = Model { target: self.target, host, trips, costs: &self.costs };

        let (stock, best) = self.best_order(&original, &model);
        let (time, block, nest) = best?;
        let (speed_up, saving) = (stock / time, stock - time);
        if inner > 0.0 && time > OUTER_SHARE * (stock - inner) && !(options.force && block.rows.is_some()) {
            return Err(Reason::InnerIsBetter.into());
        } else if (speed_up < LEAST_SPEED_UP || saving < LEAST_SAVING) && !options.force {
            return Err(Reason::Unprofitable(speed_up).into());
        }
        let tests = codegen::Tests { survey: &survey, arrays: &arrays, takes_small: options.force };
        let code = codegen::lower(&self.scev, &nest, &block, tests, self.target.unit().bits / 8);
        // Each level multiplies the work, and so the odds that the program's time goes here.
        let levels = original.sites().iter().map(|site| site.loops.len()).max().unwrap_or(1);
        let size: usize = code.blocks.values().map(|block| block.insts.len()).sum();
        if !pays(outlook, saving / stock, size / levels) && !options.force {
            return Err(Reason::TooMuchCode.into());
        }
        Ok(Choice { original, nest, block, arrays, code, saving, outlook })
    }

    /// The time of the nest as it is, and its fastest order.
    fn best_order(&self, original: &Nest, model: &Model) -> (f32, Result<(f32, Block, Nest), Reason>) {
        let [mut promoted, mut sunk] = [(); 2].map(|()| Reorderer { nest: original.clone(), budget: &self.budget });
        promoted.promote_all();
        let sunk = sunk.sink_sums().then_some(sunk.nest);
        let fused = fusion::fused(sunk.as_ref().unwrap_or(&promoted.nest), &self.budget);
        let (mut found, mut reason) = (Vec::new(), Reason::NoKernel);
        for nest in sunk.iter().chain([&promoted.nest]).chain(&fused) {
            for (rows, lanes) in bands(nest, original) {
                let band = Band::new(nest, rows, lanes);
                let best = self.best_block(band, model).map(|(time, block)| (time, block, nest.clone()));
                let is_held_back = match &best {
                    Ok((_, block, _)) => block.kernels.len() < band.kernel_sets(&self.analyses.function)[0].len(),
                    Err(reason) => matches!(reason, Reason::Dependence),
                };
                if rows.is_none() && is_held_back {
                    let attempt = |skewed: Nest| {
                        let (time, block) = self.best_block(Band::new(&skewed, None, lanes), model).ok()?;
                        Some((time, block, skewed))
                    };
                    found.extend(reorder::wavefronts(nest, lanes).find_map(attempt));
                }
                match best {
                    Ok(best) => found.push(best),
                    Err(Reason::NoKernel) => {}
                    Err(other) => reason = other,
                }
            }
        }
        if let Some((nest, lanes)) = streaming::along_rows(original, &self.budget)
            && let Ok((time, block)) = self.sized(Band::new(&nest, None, lanes), Vec::new(), model)
            && block.stages[0].is_vector
        {
            found.push((time, block, nest));
        }
        (model.whole(&promoted.nest, None), found.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or(reason))
    }

    /// The fastest block of these loops that is allowed, and the time of the whole nest with it.
    fn best_block(&self, band: Band, model: &Model) -> Result<(f32, Block), Reason> {
        let sets = band.kernel_sets(&self.analyses.function).into_iter().filter(|kernels| !kernels.is_empty());
        let blocks = sets.map(|kernels| self.sized(band, kernels, model));
        let is_better =
            |new: f32, best: &Result<(f32, Block), Reason>| best.as_ref().ok().is_none_or(|best| new < best.0);
        let best =
            blocks.reduce(|best, new| if new.as_ref().is_ok_and(|new| is_better(new.0, &best)) { new } else { best });
        best.unwrap_or(Err(Reason::NoKernel))
    }

    fn sized(&self, band: Band, kernels: Vec<block::Kernel>, model: &Model) -> Result<(f32, Block), Reason> {
        let (mut block, order) = (band.outline(&self.analyses.function, kernels)?, Order::new(band, &self.budget));
        let is_reused = band.rows.is_some() && !block.kernels.iter().any(|kernel| band.is_ragged_by_row(kernel));
        for kernel in &mut block.kernels {
            kernel.relays = order.relays(kernel);
            kernel.panels = order.panels(kernel, is_reused);
        }
        let time = |block: &Block| model.whole(band.nest, Some(block));
        let sized = model
            .sizes(band, &block, self.options.vf, self.options.uf)
            .into_iter()
            .map(|sizes| Block { sizes, ..block.clone() });
        let burden = |block: &Block| time(block) * (1.0 + PRICE_OF_WIDTH * block.sizes.parts as f32);
        let mut block = sized.min_by(|a, b| burden(a).total_cmp(&burden(b))).ok_or(Reason::TooLarge)?;
        if order.keeps_dependences(&mut block) { Ok((time(&block), block)) } else { Err(Reason::Dependence) }
    }
}

/// The row loops and lane loops to try. A block inside the root, in the order as written, is an inner nest's to find.
fn bands(nest: &Nest, original: &Nest) -> Vec<(Option<Counter>, Counter)> {
    let root = |nest: &Nest| nest.body.iter().find_map(|item| Some(item.as_loop()?.counter));
    let tops = nest.loops().take(if root(nest) == root(original) { 1 } else { usize::MAX });
    let below = |top: &tree::Loop| {
        top.body.iter().filter_map(|item| Some((Some(top.counter), item.as_loop()?.counter))).collect_vec()
    };
    tops.flat_map(|top| [vec![(None, top.counter)], below(top)].concat()).collect()
}

/// `errno` is an `int`, which a program may reach as one or as bytes.
fn check_errno(nest: &Nest) -> Result<(), Refusal> {
    let Some(call) = nest.defs(&nest.body).find(|def| def.sets_errno()) else { return Ok(()) };
    let is_apart = |site: &tree::Site| {
        let ty = cost::data_type(nest, site.node);
        matches!(nest.nodes[site.node].kind, Kind::Load | Kind::Store) && (ty.is_float() || ty.bits() == 64)
    };
    if nest.sites().iter().all(is_apart) {
        Ok(())
    } else {
        Err(Refusal { reason: Reason::Instruction, place: call.origin })
    }
}
