//! What one loop gains from each level.

use super::level::Level;
use super::straight;
use crate::analysis::profile::{Outlook, earns, pays};
use crate::ir::{BinOp, Block, CastOp, Intrinsic, Loop, Op, Type};
use crate::nest;
use crate::vectorize::forecast::{Forecast, Maker, NoGain, forecast};
use crate::vectorize::{Environment, versions};
use std::collections::BTreeMap;

/// Choosing and calling a version, with its registers' saves and `vzeroupper`.
const CALL_CYCLES: f32 = 14.0;
const MAX_START: u32 = 64;
/// The same code with better instructions cannot lose, so a smaller saving than that of vectors will do.
const LEAST_STRAIGHT_SAVING: f32 = 0.1;
/// A version for a level that many processors lack has to be this much faster than the one below it.
const UNUSUAL_GAIN: f32 = 1.5;
/// The share of processors that have such a level.
const UNUSUAL_SHARE: f32 = 0.4;
/// What a loop that LLVM vectorizes gains from registers of twice the width.
const DOUBLE_WIDTH_GAIN: f32 = 1.8;
/// One dot product instruction does the work of at least this many, which the target's costs do not show.
const DOT_PRODUCT_GAIN: f32 = 2.0;
/// LLVM's vectorizer makes about this many copies of a loop: unrolled, for the tail, and scalar.
const LLVM_COPIES: usize = 8;
/// The choice, the call and the version's frame.
const CALL_INSTRUCTIONS: usize = 40;

#[derive(Clone)]
pub struct Gain {
    pub level: Level,
    pub outlook: Outlook,
    /// Fewer iterations than this in all do not pay for the call.
    pub least: u64,
    /// The version gains nothing unless each of these loops has so many iterations in a row.
    pub runs: Vec<(Loop, u32)>,
    /// A search takes this many steps before it is worth a call.
    pub start: u32,
}

/// `own` is for the function's target, and `levels` ascend. The loop has `depth` levels.
pub fn gains<'a>(own: &Environment<'a>, levels: &[(Level, Environment<'a>)], id: Loop, depth: u32) -> Vec<Gain> {
    let (analyses, is_forced) = (own.analyses, own.options.force);
    let size = analyses.function.size(&analyses.loops[id].blocks);
    let scalar_cycles = |env: &Environment| env.costs.iteration(analyses, id, &|_| true);
    let own_cycles =
        |own: &Environment| forecast(own, id, depth).map_or_else(|_| scalar_cycles(own), |own| own.estimate.cycles);
    let (mut gains, mut below) = (Vec::new(), None);
    for (level, env) in levels {
        if !may_gain(own, id, *level) {
            continue;
        }
        let forecast = forecast(env, id, depth);
        let has_no_plan = forecast.as_ref().is_err_and(|why| *why == NoGain::NoPlan);
        let forecast = forecast.ok();
        let (outlook, cycles, before, growth) = match &forecast {
            Some(it) => {
                let (cycles, scalar) = (it.estimate.cycles, it.estimate.scalar_cycles);
                let before = match it.maker {
                    Maker::LlvmMoving => cycles,
                    _ if !level.is_usual() => below.unwrap_or_else(|| own_cycles(own)),
                    Maker::Llvm => scalar.min(DOUBLE_WIDTH_GAIN * cycles),
                    // Its vectors are of any quality, and end in scalar steps with all their tests.
                    Maker::Lathe if it.has_vectors => (scalar * scalar.min(DOUBLE_WIDTH_GAIN * cycles)).sqrt(),
                    // Lathe makes no fast path for the function's own target.
                    Maker::Lathe => scalar,
                };
                let is_dot = *level == Level::DotProduct && it.maker == Maker::Llvm;
                let growth = if it.maker == Maker::Lathe { it.estimate.growth + size } else { LLVM_COPIES * size };
                (it.estimate.outlook, if is_dot { before / DOT_PRODUCT_GAIN } else { cycles }, before, growth)
            }
            None if *level == Level::Avx2
                && let Some((cycles, before)) = straight::cycles(own, env, id) =>
            {
                let outlook = Outlook::new(&mut own.scev(), id, &analyses.loops[id].blocks);
                let before = if has_no_plan { before } else { own_cycles(own) };
                (outlook, cycles, before, size)
            }
            None if has_no_plan => break,
            None => continue,
        };
        let is_enough = level.is_usual() || before >= UNUSUAL_GAIN * cycles;
        let odds = forecast.as_ref().map_or(1.0, |it| it.odds);
        let reach = Outlook { heat: outlook.heat * if level.is_usual() { 1.0 } else { UNUSUAL_SHARE }, ..outlook };
        let (saving, growth) = (odds * (1.0 - cycles / before), growth + CALL_INSTRUCTIONS);
        let is_sure = forecast.is_none() && saving >= LEAST_STRAIGHT_SAVING && earns(reach, saving, growth);
        let is_worth = is_sure || is_enough && pays(reach, saving, growth);
        if is_worth || is_forced && (cycles < before || is_enough && forecast.is_some()) {
            let (block, entering, start) = forecast.as_ref().map_or((0, 0, 0), thresholds);
            let least = block.max(entering.saturating_add((CALL_CYCLES / (before - cycles)) as u32));
            let (least, runs) =
                if is_forced { (0, Vec::new()) } else { (least.into(), vec![(id, block.max(entering))]) };
            gains.push(Gain { level: *level, outlook, least, runs, start });
            below = Some(cycles);
        }
    }
    gains
}

/// The iterations with which the version's vectors beat the original's code, those that pay for entering them, and the
/// steps before a search is worth a call.
fn thresholds(forecast: &Forecast) -> (u32, u32, u32) {
    let tuning = forecast.estimate.tuning;
    let (block, entering) = match forecast.maker {
        // The original's narrower vectors leave fewer iterations to scalar code.
        Maker::Lathe if forecast.has_vectors => (3 * tuning.narrowest().total(), tuning.stakes.break_even),
        Maker::Lathe => (tuning.narrowest().total(), tuning.stakes.break_even),
        // LLVM's main loop takes four vectors at a time, and the original has an entry too.
        _ => (4 * tuning.main.lanes.min, 0),
    };
    // The call doubles what an attempt costs.
    let start = (2 * tuning.stakes.start).min(MAX_START);
    [block, entering, start].map(|count| count.div_ceil(forecast.rolled)).into()
}

/// For each nest that `lathe-nest` would take at this level, the loop whose iterations count, and the gain.
pub fn of_nests(level: Level, env: &Environment) -> BTreeMap<Loop, (Loop, Gain)> {
    let gain = |(root, nest): (Loop, nest::Forecast)| {
        let (least, runs) = if env.options.force { (0, Vec::new()) } else { (nest.least, nest.runs) };
        (root, (nest.innermost, Gain { level, outlook: nest.outlook, least, runs, start: 0 }))
    };
    nest::forecast(env.analyses, env.options, env.target, env.aliasing).into_iter().map(gain).collect()
}

/// For a loop that gets a fast path for each likely size of its records.
pub fn of_records(level: Level, env: &Environment, id: Loop, depth: u32) -> Option<(Loop, Gain)> {
    let tuning = versions::forecast(env, id, depth)?.tuning;
    let least = if env.options.force { 0 } else { tuning.stakes.break_even.max(tuning.narrowest().total()).into() };
    Some((id, Gain { level, outlook: Outlook::new(&mut env.scev(), id, &[]), least, runs: Vec::new(), start: 0 }))
}

/// Planning every loop for every level would cost too much time.
fn may_gain(own: &Environment, id: Loop, level: Level) -> bool {
    match level {
        Level::Avx2 => true,
        Level::DotProduct => own.sums_bytes(id),
        Level::Avx512 | Level::Sve => has(own, id, suits_newest) || stores_sometimes(own, id),
    }
}

fn has(env: &Environment, id: Loop, test: fn(&Op, Type, Type) -> bool) -> bool {
    let function = env.function();
    let mut insts = env.analyses.instructions(id).map(|inst| &function[inst]);
    insts.any(|inst| test(&inst.op, inst.ty, inst.args.first().map_or(inst.ty, |&arg| function[arg].ty)))
}

/// What takes one instruction in AVX-512 or SVE, and often many in AVX2 or NEON.
fn suits_newest(op: &Op, result: Type, first: Type) -> bool {
    use {CastOp::*, Intrinsic::*};
    match op {
        Op::Intrinsic(Ctpop | Ctlz | Cttz) => true,
        Op::Intrinsic(SMin | SMax | UMin | UMax | Abs) | Op::Binary(BinOp::Mul | BinOp::AShr) => result.bits() == 64,
        Op::Cast(FpToSi | FpToUi) => result.bits() == 64,
        Op::Cast(SiToFp | UiToFp) => first.bits() == 64,
        _ => false,
    }
}

/// Such a loop needs masks, or packs its results. So does one that chooses whether to move on from a store.
fn stores_sometimes(env: &Environment, id: Loop) -> bool {
    let (function, data) = (env.function(), &env.analyses.loops[id]);
    let stores = |block: Block| function[block].insts.iter().any(|&inst| matches!(function[inst].op, Op::Store { .. }));
    let is_certain = |block| data.latch.is_some_and(|latch| env.analyses.dominators.dominates(block, latch));
    let counts = has(env, id, |op, _, first| *op == Op::Cast(CastOp::ZExt) && first.bits() == 1);
    data.blocks.iter().any(|&block| stores(block) && (counts || !is_certain(block)))
}
