//! Chooses the width, the unroll factor and the tail, by pricing the code for each.

use super::{backend, cost::Costs, worth};
use crate::analysis::Analyses;
use crate::ir::Lanes;
use crate::plan::{Cause, Feature, Kind, Plan, Region, Shapes};
use crate::vectorize::codegen::{Blocks, FastPath, Tuning, Width, lower};
use crate::vectorize::{Reason, Room, context::Context, scalable};
use itertools::Itertools;

/// A wider or longer block has to be this much faster, since it leaves more to the tail and is more code.
const WIDER_GAIN: f32 = 1.02;
const WIDER_GAIN_IF_TIGHT: f32 = 1.1;
/// Unrolling stops at about this many cycles for a block.
const MAX_BLOCK_CYCLES: f32 = 48.0;
const MAX_BLOCK_CYCLES_IF_TIGHT: f32 = 12.0;
/// A fixed width has to be this much faster than a scalable one, which gains on processors with longer vectors.
const FIXED_GAIN: f32 = 1.5;
/// A loop with an explicit length is never unrolled, but it has no tail and a fraction of the code.
const FIXED_GAIN_OVER_COUNTED: f32 = 3.0;
const MAX_LANES: u32 = 64;
const MISPREDICTION_CYCLES: f32 = 16.0;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub tuning: Tuning,
    /// Of a long loop, over the scalar one.
    pub speed_up: f32,
}

#[derive(Clone, Copy)]
struct Trial {
    width: Width,
    /// For one of the plan's iterations.
    cycles: f32,
    /// For entering and leaving.
    overhead: f32,
}

struct Tuner<'a, 'b, 'c> {
    plan: &'a Plan,
    shapes: Shapes,
    cx: &'a Context<'b, 'c>,
    costs: Costs<'b>,
    max_lanes: u32,
    room: Room,
}

pub fn tune(plan: &Plan, cx: &mut Context) -> Result<Estimate, Reason> {
    let most = cx.around.scev.max_trip_count(cx.scalar.id).and_then(|count| count.checked_mul(plan.rolled.into()));
    let allowed = plan.max_lanes.min(cx.around.target.unit().max_lanes());
    let max_lanes = allowed.min(most.and_then(|most| most.try_into().ok()).unwrap_or(u32::MAX));
    let room = Room::of(plan, cx);
    let tuner = Tuner { plan, shapes: Shapes::new(plan), cx, costs: Costs::new(cx.around.target), max_lanes, room };
    // One narrow loop, which is quick to enter and to leave.
    let is_minimal = room == Room::Tight && worth::rests_on_guess(plan);
    let (wider_gain, max_block_cycles) = match room {
        Room::Ample => (WIDER_GAIN, MAX_BLOCK_CYCLES),
        Room::Tight => (WIDER_GAIN_IF_TIGHT, MAX_BLOCK_CYCLES_IF_TIGHT),
    };
    let (options, hints) = (cx.around.options, cx.around.function()[cx.scalar.latch].hints);

    let wanted = options.vf.or(hints.width).map(|lanes| 1 << lanes.clamp(2, MAX_LANES).min(max_lanes.max(2)).ilog2());
    let narrow = wanted
        .map_or_else(|| natural_lanes(plan, cx.around.target.unit().bits, max_lanes), |lanes| vec![lanes])
        .into_iter()
        .filter_map(|lanes| tuner.trial(lanes, 1))
        .collect_vec();
    let narrower = [32, 4, 2].into_iter().filter(|&lanes| lanes <= 4 || wanted == Some(MAX_LANES));
    let fallback = || narrower.into_iter().find_map(|lanes| tuner.trial(lanes, 1));
    let narrow = if narrow.is_empty() { Vec::from_iter(fallback()) } else { narrow };
    let unrolled = narrow.iter().flat_map(|first| {
        let asked = options
            .uf
            .or(hints.interleave)
            .and_then(|parts| (1..=parts.min(16)).rev().find_map(|parts| tuner.trial(first.width.lanes.min, parts)));
        let fits = |&parts: &u32| {
            let cycles = first.cycles * (first.width.total() * parts) as f32;
            !is_minimal && (cycles <= max_block_cycles || tuner.is_nest())
        };
        let others = || {
            [2, 4].into_iter().filter(fits).filter_map(|parts| tuner.trial(first.width.lanes.min, parts)).collect_vec()
        };
        asked.map_or_else(|| [vec![*first], others()].concat(), |asked| vec![asked])
    });
    let best = unrolled.sorted_by_key(|trial| trial.width.total()).reduce(|best, other| {
        let gain = if other.width.total() == best.width.total() { 1.0 } else { wider_gain };
        if other.cycles * gain < best.cycles { other } else { best }
    });
    let best = tuner.scalable().into_iter().chain(best).reduce(|scalable, fixed| {
        let gain = if scalable.width.blocks == Blocks::Counted { FIXED_GAIN_OVER_COUNTED } else { FIXED_GAIN };
        if fixed.cycles * gain < scalable.cycles { fixed } else { scalable }
    });
    let best = best.ok_or(if max_lanes < plan.max_lanes { Reason::TooShort } else { Reason::Dependence })?;

    let scalar = tuner.costs.iteration(cx.around.analyses, cx.scalar.id, &|block| cx.scalar.planned.contains(&block))
        / plan.rolled as f32;
    let tail = if is_minimal && !best.width.lanes.scalable { None } else { tuner.tail(best.width, most) };
    let is_rare = |kind: &Kind| matches!(kind, Kind::Guard(Cause::Rare | Cause::Detour));
    let overhead =
        tail.unwrap_or(best).overhead + if plan.find(is_rare).is_empty() { 0.0 } else { MISPREDICTION_CYCLES };
    let break_even =
        if options.force { 0 } else { (overhead / (scalar - tail.unwrap_or(best).cycles).max(0.01)).min(256.0) as u32 };
    let lanes = most.map_or(f32::INFINITY, |most| most as f32);
    let speed_up = scalar / (best.cycles + best.overhead / lanes);
    Ok(Estimate { tuning: Tuning { main: best.width, tail: tail.map(|tail| tail.width), break_even, room }, speed_up })
}

/// From a register of the loop's widest data to one of its narrowest.
pub fn natural_lanes(plan: &Plan, register_bits: u32, max_lanes: u32) -> Vec<u32> {
    let types = plan.within(Region::BODY).into_iter().filter_map(|node| match plan[node].kind {
        _ if plan[node].kind.access().is_some() => Some(plan.accessed_type(node)),
        Kind::Scan(_) | Kind::Reduce(_) | Kind::Phi | Kind::Previous => Some(plan[node].ty),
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

    /// Has at least `parts` parts: a block holds whole iterations of a loop that was re-rolled.
    fn trial(&self, lanes: u32, parts: u32) -> Option<Trial> {
        let parts = (parts..).find(|parts| (lanes * parts).is_multiple_of(self.plan.rolled))?;
        let width = Width { lanes: Lanes::fixed(lanes), parts, blocks: Blocks::Whole };
        (width.total() <= self.max_lanes && !self.plan.features.contains(&Feature::FirstFault)).then_some(())?;
        self.price(width)
    }

    /// A mask slows each block down, so where it can, a loop of whole blocks goes first. An explicit length does not.
    fn scalable(&self) -> Option<Trial> {
        let asked = self.cx.around.options.uf.or(self.cx.around.function()[self.cx.scalar.latch].hints.interleave);
        let with_whole_blocks = |short: Width| {
            let can_be_whole = short.blocks == Blocks::Masked && !self.plan.features.contains(&Feature::FirstFault);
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
        self.cx.around.target.unit().typical_lanes(width.lanes) * width.parts
    }

    fn price(&self, width: Width) -> Option<Trial> {
        let tuning = Tuning { main: width, tail: None, break_even: 0, room: self.room };
        let FastPath { code, main_header } = lower(self.plan, &self.shapes, self.cx.around, &self.cx.scalar, tuning);
        backend::can_digest(&code, self.cx.around.target.unit()).then_some(())?;
        let analyses = Analyses::new(code);
        let main = analyses.loops.innermost(main_header)?;
        let around = analyses.dominators.order().iter().filter(|&&block| !analyses.loops.contains(main, block));
        let overhead = around.map(|&block| self.costs.straight_line(&analyses.function, block)).sum();
        Some(Trial {
            width,
            cycles: self.costs.iteration(&analyses, main, &|_| true) / self.typical(width).min(self.max_lanes) as f32,
            overhead,
        })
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
