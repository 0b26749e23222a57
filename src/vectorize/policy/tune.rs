//! Chooses the width, the unroll factor and the tail, by pricing the code for each.

use super::{backend, baseline, rest, worth};
use crate::analysis::{Analyses, profile::Outlook, profile::earns};
use crate::cost::Costs;
use crate::ir::Lanes;
use crate::plan::{Kind, Node, Plan, Region, Shapes};
use crate::vectorize::codegen::{Blocks, FastPath, Rest, Stakes, Tuning, Width, generate};
use crate::vectorize::{Reason, context::Context, policy::scalable};
use itertools::Itertools;

/// A wider or longer block has to be this much faster, since it leaves more to the tail and is more code.
const WIDER_GAIN: f32 = 1.02;
/// The share of a loop's heat that counts for such a block, which gains only in long runs.
const LONG_RUNS: f32 = 0.4;
/// Unrolling stops at about this many cycles for a block.
const MAX_BLOCK_CYCLES: f32 = 48.0;
const MAX_BLOCK_CYCLES_IF_TIGHT: f32 = 12.0;
/// A fixed width has to be this much faster than a scalable one, which gains on processors with longer vectors.
const FIXED_GAIN: f32 = 1.5;
/// A loop with an explicit length is never unrolled, but it has no tail and a fraction of the code.
const FIXED_GAIN_OVER_COUNTED: f32 = 3.0;
const MAX_LANES: u32 = 64;
/// Below this heat a loop gets compact code.
const AMPLE_HEAT: f32 = 0.9;
/// Scalar steps before an attempt that may fail take this many times as long as the attempt.
const SEARCH_STAKE: f32 = 2.0;
const RARE_CASE_STAKE: f32 = 4.0;
/// A loop of this many iterations always gets its attempt.
const MAX_STAKED_RUN: f32 = 1024.0;
/// A scalar step with a counter takes up to this many times as long as one without.
const COUNTED_STEP: f32 = 1.5;
/// About this many iterations fit in a core's window.
const OVERLAPPING_STEPS: f32 = 32.0;
const START_STEPS: (u32, u32) = (8, 64);
/// Under `force`, which tests use to reach the vector code.
const FORCED_START: u32 = 4;
/// Rows that are a power of two apart share a cache set, which holds this many of them.
const CACHE_WAYS: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub tuning: Tuning,
    pub outlook: Outlook,
    /// For one iteration of the scalar loop: as it is, and in a long run of the fast path.
    pub scalar_cycles: f32,
    pub cycles: f32,
    /// Over the scalar loop, in as long a run as it is known to have.
    pub speed_up: f32,
    /// The same, if the data always takes the scalar loop's quickest way.
    pub worst_speed_up: f32,
    /// The instructions that the fast path adds.
    pub growth: usize,
}

#[derive(Clone, Copy)]
struct Trial {
    width: Width,
    /// For one of the plan's iterations.
    cycles: f32,
    /// For entering and leaving.
    overhead: f32,
    size: usize,
}

struct Tuner<'a, 'b, 'c> {
    plan: &'a Plan,
    shapes: Shapes,
    cx: &'a Context<'b, 'c>,
    costs: &'a Costs<'b>,
    outlook: Outlook,
    max_lanes: u32,
    flows: Vec<Flow>,
}

/// A value that is loaded some iterations after it was stored.
#[derive(Clone, Copy)]
struct Flow {
    distance: u64,
    /// Both accesses are vectors.
    is_wide: bool,
}

/// Tries one vector in a block, and as many as each of `unrollings` says.
pub fn tune(plan: &Plan, cx: &Context, unrollings: &[u32]) -> Result<Estimate, Reason> {
    let most = cx.env.scev().max_trip_count(cx.scalar.id).and_then(|count| count.checked_mul(plan.rolled.into()));
    let most = most.map(|most| most / u64::from(plan.period));
    let outlook = Outlook { run: worth::run_between_guards(plan, cx), ..cx.outlook };
    worth::check_run(outlook, cx)?;
    let allowed = plan.max_lanes.min(cx.env.target.unit().max_lanes());
    let max_lanes = allowed.min(most.and_then(|most| most.try_into().ok()).unwrap_or(u32::MAX));
    let shapes = Shapes::new(plan);
    let max_lanes =
        if walks_rows(plan, &shapes) && !cx.env.options.force { max_lanes.min(CACHE_WAYS) } else { max_lanes };
    let tuner = Tuner { plan, shapes, cx, costs: &cx.env.costs, outlook, max_lanes, flows: flows(plan) };
    let is_ample = cx.outlook.heat >= AMPLE_HEAT || cx.is_forced();
    // One narrow loop, which is quick to enter and to leave.
    let is_minimal = !is_ample && worth::rests_on_guess(plan);
    let max_block_cycles = if is_ample { MAX_BLOCK_CYCLES } else { MAX_BLOCK_CYCLES_IF_TIGHT };
    let run = outlook.run.map(|run| run * plan.density()).into_iter().chain(most.map(|most| most as f32));
    let run = run.fold(f32::INFINITY, f32::min);
    let (options, hints) = (cx.env.options, cx.env.function()[cx.scalar.latch].hints);

    let wanted = options.vf.or(hints.width).map(|lanes| 1 << lanes.clamp(2, MAX_LANES).min(max_lanes.max(2)).ilog2());
    let narrow = wanted
        .map_or_else(|| natural_lanes(plan, cx.env.target.unit().bits, max_lanes), |lanes| vec![lanes])
        .into_iter()
        .filter_map(|lanes| tuner.trial(lanes, 1))
        .collect_vec();
    let narrower = [32, 4, 2].into_iter().filter(|&lanes| lanes <= 4 || wanted == Some(MAX_LANES));
    // Only a plan that recalls has been checked for a width that is no power of two.
    let recalls = !plan.find(|kind| matches!(kind, Kind::Recall(_))).is_empty();
    let narrower = narrower.chain([if recalls { plan.min_lanes } else { plan.min_lanes.next_power_of_two().max(2) }]);
    let fallback = || narrower.into_iter().find_map(|lanes| tuner.trial(lanes, 1));
    let narrow = if narrow.is_empty() { Vec::from_iter(fallback()) } else { narrow };
    let unrolled = narrow.iter().flat_map(|first| {
        let asked = options
            .uf
            .or(hints.interleave)
            .and_then(|parts| (1..=parts.min(16)).rev().find_map(|parts| tuner.trial(first.width.lanes.min, parts)));
        let fits = |&parts: &u32| {
            let cycles = first.cycles * (first.width.total() * parts) as f32;
            !is_minimal
                && (first.width.total() * parts) as f32 <= run
                && (cycles <= max_block_cycles || tuner.is_nest())
        };
        let others = || {
            unrollings
                .iter()
                .copied()
                .filter(fits)
                .filter_map(|parts| tuner.trial(first.width.lanes.min, parts))
                .collect_vec()
        };
        asked.map_or_else(|| [vec![*first], others()].concat(), |asked| vec![asked])
    });
    let best = unrolled.sorted_by_key(|trial| trial.width.total()).reduce(|best, other| {
        let gain = if other.width.total() == best.width.total() { 1.0 } else { WIDER_GAIN };
        let saving = LONG_RUNS * worth::odds_of_paying(plan, outlook) * (1.0 - other.cycles / best.cycles);
        let is_earned = cx.is_forced()
            || is_ample && other.width.parts == 1
            || earns(cx.outlook, saving, other.size.saturating_sub(best.size));
        if other.cycles * gain < best.cycles && is_earned { other } else { best }
    });
    let best = tuner.scalable().into_iter().chain(best).reduce(|scalable, fixed| {
        let gain = if scalable.width.blocks == Blocks::Counted { FIXED_GAIN_OVER_COUNTED } else { FIXED_GAIN };
        if fixed.cycles * gain < scalable.cycles { fixed } else { scalable }
    });
    let best = best.ok_or(if max_lanes < plan.max_lanes { Reason::TooShort } else { Reason::Dependence })?;

    let (analyses, planned) = (cx.env.analyses, |block| cx.scalar.planned.contains(&block));
    let through_memory = tuner.flows.iter().map(|flow| tuner.costs.core.scalar_forwarding / flow.distance as f32);
    let scalar = tuner.costs.baseline(analyses, cx.scalar.id, &planned, baseline::is_counted(cx)) / plan.density();
    let scalar = through_memory.fold(scalar, f32::max);
    let quickest = tuner.costs.quickest_iteration(analyses, cx.scalar.id, &planned) / plan.density();
    let tail = if (is_minimal || unrollings.is_empty()) && !best.width.lanes.scalable {
        None
    } else {
        tuner.tail(best.width, most)
    };
    let stakes = tuner.stakes(scalar, best, tail.unwrap_or(best));
    let failure = if worth::rests_on_guess(plan) { stakes.pause as f32 * scalar } else { best.overhead };
    let copies = 1 + usize::from(stakes.start > 0);
    Ok(Estimate {
        outlook,
        tuning: Tuning {
            main: best.width,
            tail: tail.map(|tail| tail.width),
            stakes,
            rest: rest::choose(plan, cx, stakes),
        },
        scalar_cycles: scalar * plan.density(),
        cycles: best.cycles * plan.density(),
        speed_up: scalar / (best.cycles + failure / run),
        worst_speed_up: if tuner.is_nest()
            || cx.scalar.planned.iter().any(|&block| analyses.function[block].heat.is_some())
        {
            scalar / best.cycles
        } else {
            quickest.min(scalar) / best.cycles
        },
        growth: best.size + tail.map_or(0, |tail| tail.size / 2) + copies * analyses.function.size(&cx.scalar.planned),
    })
}

/// Whether an inner loop reads from a row of its own in each lane.
fn walks_rows(plan: &Plan, shapes: &Shapes) -> bool {
    plan.find(|kind| matches!(kind, Kind::Load(_))).into_iter().any(|load| {
        let address = plan.address(load);
        let is_sequential = matches!(plan[address].kind, Kind::Induction(region) if region != Region::BODY)
            && plan.small(plan.step(address)).is_some_and(|step| step.unsigned_abs() <= 16);
        is_sequential && shapes.of(address).stride().is_none_or(|stride| stride % 1024 == 0 && stride != 0)
    })
}

fn flows(plan: &Plan) -> Vec<Flow> {
    let is_wide = |node: Node| plan[node].region == Region::BODY;
    let dependences = plan.memory.dependences(plan).into_iter();
    let flows = dependences.filter(|it| plan[it.before].kind.writes() && !plan[it.after].kind.writes());
    let flows = flows.map(|it| Flow { distance: it.distance, is_wide: is_wide(it.before) && is_wide(it.after) });
    // A distance of 1 between serial accesses stands for any that is unknown.
    flows.filter(|flow| flow.distance > u64::from(!flow.is_wide)).collect()
}

/// From a register of the loop's widest data to one of its narrowest.
pub fn natural_lanes(plan: &Plan, register_bits: u32, max_lanes: u32) -> Vec<u32> {
    let types = plan.within(Region::BODY).into_iter().filter_map(|node| match plan[node].kind {
        _ if plan[node].kind.access().is_some() => Some(plan.accessed_type(node)),
        Kind::Scan(_) | Kind::Reduce(_) | Kind::Phi | Kind::Previous | Kind::Compose(..) | Kind::Carryless(_) => {
            Some(plan[node].ty)
        }
        _ => None,
    });
    let sizes = types.filter(|ty| ty.bits() > 1).map(|ty| ty.bits().next_power_of_two().clamp(8, 64));
    let (narrowest, widest) = sizes.minmax().into_option().unwrap_or((32, 32));
    let lanes = |bits: u32| (register_bits / bits).clamp(2, MAX_LANES).min(max_lanes.max(2)).ilog2();
    (lanes(widest.max(32)).max(lanes(narrowest).saturating_sub(2))..=lanes(narrowest)).map(|log| 1 << log).collect()
}

impl Tuner<'_, '_, '_> {
    fn is_nest(&self) -> bool {
        !self.plan.find(|kind| matches!(kind, Kind::Loop(_))).is_empty()
    }

    fn stakes(&self, scalar: f32, main: Trial, narrowest: Trial) -> Stakes {
        let (plan, cx, core) = (self.plan, self.cx, self.costs.core);
        // The first vectors wait for scalar stores that were just made, and the result for the last vector.
        let scans = !plan.find(|kind| matches!(kind, Kind::Scan(_) | Kind::Compose(..))).is_empty();
        let entering = narrowest.overhead + core.vector_latency + if scans { core.vector_forwarding } else { 0.0 };
        let attempt = entering + main.cycles * main.width.total() as f32;
        let break_even = |scalar: f32| (entering / (scalar - narrowest.cycles).max(0.01)).min(256.0);
        // The chain of a short loop runs beside the code around it, and so costs less than its length.
        let blocks = cx.scalar.planned.iter().map(|&block| self.costs.straight_line(cx.env.function(), block));
        let issue = (blocks.sum::<f32>() / plan.density()).clamp(scalar / 4.0, scalar);
        let break_even = break_even(issue).min(OVERLAPPING_STEPS).max(break_even(scalar));
        let pause = (attempt + core.misprediction) / scalar;
        let fallback = if baseline::reduces_extremes(plan, cx) && !cx.env.options.force { main.cycles } else { scalar };
        // A requirement that passes later is about the loop's first values, and nearly always holds.
        let is_rare = |node: Node| plan[node].kind.pauses() && !matches!(plan[node].kind, Kind::Require(_));
        let may_fail = plan.placed().into_iter().any(is_rare) && !worth::is_search(plan) && self.outlook.run.is_none();
        // A test in the entry fails before any vector has run.
        let failure = if plan.find(Kind::pauses).is_empty() { narrowest.overhead } else { attempt };
        let is_long = self.outlook.run.is_some_and(|run| run > RARE_CASE_STAKE * pause);
        let start = match (SEARCH_STAKE * attempt / scalar) as u32 {
            _ if !worth::is_search(plan) || is_long || cx.env.function()[cx.scalar.latch].hints.is_started => 0,
            _ if cx.env.options.force => FORCED_START,
            // Whole vectors, so that aligned data stays aligned.
            steps => steps.clamp(START_STEPS.0, START_STEPS.1).next_multiple_of(main.width.lanes.min.clamp(4, 32)),
        };
        Stakes {
            break_even: match break_even {
                _ if cx.env.options.force => 0,
                least if may_fail => least.max(RARE_CASE_STAKE * failure / fallback).min(MAX_STAKED_RUN) as u32,
                least if baseline::reduces_extremes(plan, cx) => (least as u32).max(2 * main.width.total()),
                least => least as u32,
            },
            start,
            pause: if cx.env.options.force { 1 } else { pause.ceil() as u32 },
            saving: (8.0 * (1.0 - main.cycles / fallback)).max(1.0) as u32,
            step_loss: (8.0 * (COUNTED_STEP * scalar / fallback - 1.0)).min(1024.0) as u32,
        }
    }

    /// A load gets its bytes from a pending store only if that one holds them all. Otherwise it waits for the cache.
    fn forwarding(&self, width: Width) -> f32 {
        let (core, lanes) = (self.costs.core, u64::from(width.lanes.min));
        let wait = |&Flow { distance, is_wide }: &Flow| {
            // LLVM joins serial accesses into short vectors, with no thought for this.
            if !is_wide {
                return core.failed_forwarding / distance as f32;
            }
            let cycles = if distance % lanes == 0 { core.vector_forwarding } else { core.failed_forwarding };
            cycles / (distance / lanes * lanes).max(if distance < lanes { width.total().into() } else { 1 }) as f32
        };
        self.flows.iter().map(wait).fold(0.0, f32::max)
    }

    /// Has at least `parts` parts: a block holds whole iterations of a loop that was re-rolled.
    fn trial(&self, lanes: u32, parts: u32) -> Option<Trial> {
        (lanes >= self.plan.min_lanes).then_some(())?;
        let parts = (parts..).find(|parts| (lanes * parts).is_multiple_of(self.plan.rolled))?;
        let width = Width { lanes: Lanes::fixed(lanes), parts, blocks: Blocks::Whole };
        (width.total() <= self.max_lanes && !self.plan.has_first_fault_loads()).then_some(())?;
        self.price(width)
    }

    /// A mask slows each block down, so where it can, a loop of whole blocks goes first. An explicit length does not.
    fn scalable(&self) -> Option<Trial> {
        let asked = self.cx.env.options.uf.or(self.cx.env.function()[self.cx.scalar.latch].hints.interleave);
        let with_whole_blocks = |short: Width| {
            let can_be_whole = short.blocks == Blocks::Masked && !self.plan.has_first_fault_loads();
            let parts =
                asked.map_or(vec![1, 2, 4], |parts| vec![parts.clamp(1, 16)]).into_iter().filter(|_| can_be_whole);
            let whole = parts.map(|parts| Width { parts, blocks: Blocks::Whole, ..short }).filter(|&width| {
                self.typical(width) <= self.max_lanes && scalable::is_within_limit(self.plan, self.cx, width)
            });
            let whole = whole.collect_vec();
            if asked.is_some() && !whole.is_empty() { whole } else { [vec![short], whole].concat() }
        };
        let widths = scalable::widths(self.plan, &self.shapes, self.cx).into_iter().flat_map(with_whole_blocks);
        let trials = widths.sorted_by_key(|width| width.total()).filter_map(|width| self.price(width));
        trials.reduce(|best, other| if other.cycles * WIDER_GAIN < best.cycles { other } else { best })
    }

    /// The iterations in a whole block, on the processor that the code is tuned for.
    fn typical(&self, width: Width) -> u32 {
        self.cx.env.target.unit().typical_lanes(width.lanes) * width.parts
    }

    fn price(&self, width: Width) -> Option<Trial> {
        let tuning = Tuning { main: width, tail: None, stakes: Stakes::default(), rest: Rest::Original };
        let FastPath { code, main_header } = generate(self.plan, &self.shapes, self.cx.env, &self.cx.scalar, tuning);
        backend::can_digest(&code, self.cx.env.target.unit()).then_some(())?;
        let analyses = Analyses::new(code);
        let main = analyses.loops.innermost(main_header)?;
        let around = analyses.dominators.order().iter().filter(|&&block| !analyses.loops.contains(main, block));
        let overhead = around.map(|&block| self.costs.straight_line(&analyses.function, block)).sum();
        let cycles = self.costs.iteration(&analyses, main, &|_| true) / self.typical(width).min(self.max_lanes) as f32;
        let size = analyses.function.size(analyses.dominators.order());
        Some(Trial { width, cycles: cycles.max(self.forwarding(width)), overhead, size })
    }

    /// A short loop that divides the main one's block, unless a known count leaves it nothing.
    fn tail(&self, main: Width, most: Option<u64>) -> Option<Trial> {
        if main.lanes.scalable {
            let short = Width { parts: 1, blocks: Blocks::Masked, ..main };
            return (main.blocks == Blocks::Whole).then(|| self.price(short))?;
        }
        let lanes = if main.lanes.min > 8 { main.lanes.min / 2 } else { main.lanes.min }.min(16);
        let stops_early = !self.plan.find(|kind| matches!(kind, Kind::Guard(_))).is_empty();
        let is_exact = !stops_early && most.is_some_and(|most| most % u64::from(main.total()) == 0 && most < 1 << 24);
        self.trial(lanes, 1).filter(|tail| {
            !is_exact && tail.width.total() < main.total() && main.total().is_multiple_of(tail.width.total())
        })
    }
}
