//! Decides which loops get a version for which processor. `docs/dispatch.md` describes how.

mod choice;
mod floats;
mod gain;
mod length;
mod level;
mod straight;

pub use level::{Fusion, Level, Word};

use crate::analysis::Analyses;
use crate::ir::{Attributes, Effects, Function, Loop, Marker, Op, Value};
use crate::plan::{CountedExit, ScalarLoop};
use crate::vectorize::Environment;
use gain::Gain;
use itertools::Itertools;
use length::{count, is_long};
use std::{cell::LazyCell, collections::BTreeMap};

/// A loop around one that gains goes into the version too if it adds no more than this many times its size, and the rest.
const HOIST_FACTOR: usize = 2;
const HOIST_INSTRUCTIONS: usize = 60;

/// A loop, with all that is in it, and its versions.
pub struct Dispatch {
    pub scalar: ScalarLoop,
    /// Ascending.
    pub versions: Vec<(Level, Fusion)>,
    pub heat: f32,
    pub is_started: bool,
    /// Stack slots that nothing observes, of which a version has its own.
    pub private_slots: Vec<Value>,
    /// What goes in front of the loop.
    pub code: Function,
}

impl Dispatch {
    pub fn summary(&self) -> String {
        let levels = self.versions.iter().map(|version| version.0).join(" and ");
        format!("compiled loop also for {levels}, chosen at run time")
    }
}

/// `own` is for the function's target, and `levels` ascend. `can_move` says whether the host can outline a loop.
pub fn decide<'a>(
    own: &Environment<'a>,
    levels: &[(Level, Environment<'a>)],
    can_move: &dyn Fn(Loop) -> bool,
) -> Vec<Dispatch> {
    let (analyses, mut depths) = (own.analyses, BTreeMap::<Loop, u32>::new());
    let fixed = Attributes::STRICT_FP | Attributes::NO_IMPLICIT_FLOAT | Attributes::OPTIMIZE_SIZE | Attributes::COLD;
    if analyses.function.attributes.intersects(fixed) {
        return Vec::new();
    }
    let usual = levels.first().filter(|level| level.0.is_usual());
    let nests = usual.map(|(level, env)| gain::of_nests(*level, env)).unwrap_or_default();
    // For each outermost loop of a version, the loops in it that gain.
    let mut regions = BTreeMap::<Loop, Vec<(Loop, Gain)>>::new();
    for id in analyses.loops.iter() {
        depths.insert(id, 1 + analyses.loops[id].children.iter().map(|child| depths[child]).max().unwrap_or(0));
        let inside = regions.keys().copied().filter(|&root| analyses.loops.encloses(id, root)).collect_vec();
        let takes_inner = !inside.is_empty()
            && should_hoist(analyses, id, &inside)
            && inside.iter().flat_map(|root| &regions[root]).all(|gain| gain.1.start == 0)
            && count(&mut own.scev(), id, id).is_some();
        let can_leave = LazyCell::new(|| is_movable(own, id) && can_move(id));
        let is_open = |level| *can_leave && fusion(own, id, level).is_some();
        let records = usual.and_then(|(level, env)| gain::of_records(*level, env, id, depths[&id]));
        let mut whole = nests.get(&id).cloned().into_iter().chain(records).collect_vec();
        if let Some(level) = whole.first().map(|gain| gain.1.level).filter(|&level| is_open(level)) {
            // A nest that is too small for its new order may still gain from vectors across its outer loop.
            if nests.contains_key(&id) {
                let across = gain::gains(own, &levels[..1], id, depths[&id]).into_iter();
                whole.extend(across.filter(|gain| gain.start == 0).map(|gain| (id, gain)));
            }
            let gains = inside.iter().flat_map(|root| regions.remove(root)).flatten();
            let gains = gains.filter(|gain| gain.1.level == level).chain(whole).collect();
            regions.insert(id, gains);
        } else if inside.is_empty() {
            let open = levels.iter().take_while(|level| is_open(level.0)).count();
            let gains = gain::gains(own, &levels[..open], id, depths[&id]);
            regions.extend((!gains.is_empty()).then(|| (id, gains.into_iter().map(|gain| (id, gain)).collect())));
        } else if takes_inner
            && inside.iter().flat_map(|root| &regions[root]).map(|gain| gain.1.level).max().is_some_and(is_open)
        {
            let gains = inside.iter().flat_map(|root| regions.remove(root)).flatten().collect();
            regions.insert(id, gains);
        } else if levels.first().is_some_and(|level| level.0.is_usual() && is_open(level.0)) {
            // The outer loop may be the one for lanes, which a version of the inner one would prevent.
            if let Some(gain) = gain::gains(own, &levels[..1], id, depths[&id]).pop() {
                inside.iter().for_each(|root| _ = regions.remove(root));
                regions.insert(id, vec![(id, gain)]);
            }
        }
    }
    regions.into_iter().filter_map(|(root, gains)| dispatch(own, root, &gains)).collect()
}

fn fusion(own: &Environment, id: Loop, level: Level) -> Option<Fusion> {
    floats::fusion(own.analyses, id, level, own.target)
}

/// Whether the loop, apart from its floats, means the same in a function of its own for a newer processor.
fn is_movable(own: &Environment, id: Loop) -> bool {
    let (analyses, function, data) = (own.analyses, own.function(), &own.analyses.loops[id]);
    let stays = |inst: Value| match function[inst].op {
        // A lifetime is marked in the function that has the slot.
        Op::Marker(Marker::Lifetime) => !own.is_private(function[inst].args[0]),
        ref op => op.effects().contains(Effects::PINNED),
    };
    data.preheader.is_some()
        && data.latch.is_some()
        && !data.blocks.iter().any(|&block| function[block].hints.is_vectorized)
        && !analyses.is_in_funclet(data.header)
        && !analyses.instructions(id).any(stays)
        && !overwrites_neighbours(own, id)
}

/// Whether a store reaches into the next iteration's place, and shares its address with another access. LLVM's vectorizer
/// takes such a pair for independent of other iterations, and other costs may be all that keeps it from a wrong result.
fn overwrites_neighbours(own: &Environment, id: Loop) -> bool {
    let (analyses, function, mut scev) = (own.analyses, own.function(), own.scev());
    let accesses =
        || analyses.instructions(id).filter(|&inst| matches!(function[inst].op, Op::Load { .. } | Op::Store { .. }));
    let mut address = |access: Value| {
        let pointer = function[access].args[0];
        scev.is_integer(pointer).then(|| scev.expr(pointer))
    };
    let stores = accesses().filter(|&access| matches!(function[access].op, Op::Store { .. }));
    let wide = stores.map(|store| (store, function[function[store].args[1]].ty.bytes())).filter(|store| store.1 > 1);
    let shared = wide.filter_map(|(store, bytes)| {
        let own = address(store)?;
        accesses().any(|other| other != store && address(other) == Some(own)).then_some((store, bytes, own))
    });
    shared.collect_vec().into_iter().any(|(store, bytes, address)| {
        let around = function[store].block.and_then(|block| analyses.loops.innermost(block));
        let step = around.and_then(|around| scev.affine_in(address, around));
        let step = step.and_then(|(_, step)| scev.as_constant(step)?.to_i64());
        step.is_some_and(|step| (1..bytes.into()).contains(&step.unsigned_abs()))
    })
}

/// Beside a call that it makes each time round, choosing costs an outer loop nothing. Nor does the choice leave a search,
/// whose first steps avoid most calls, or a loop with no count to test.
fn should_hoist(analyses: &Analyses, outer: Loop, inside: &[Loop]) -> bool {
    let (function, data) = (&analyses.function, &analyses.loops[outer]);
    let size = |id: Loop| function.size(&analyses.loops[id].blocks);
    let always_calls = analyses.instructions(outer).any(|inst| {
        let is_call = matches!(&function[inst].op, Op::Call(callee) if !callee.name.starts_with("llvm."));
        let is_certain = function[inst]
            .block
            .zip(data.latch)
            .is_some_and(|(block, latch)| analyses.dominators.dominates(block, latch));
        is_call && is_certain && function[inst].op.effects().contains(Effects::WRITES)
    });
    let gaining: usize = inside.iter().map(|&id| size(id)).sum();
    !always_calls && size(outer) <= (1 + HOIST_FACTOR) * gaining + HOIST_INSTRUCTIONS
}

fn dispatch(own: &Environment, root: Loop, gains: &[(Loop, Gain)]) -> Option<Dispatch> {
    let (analyses, function, data) = (own.analyses, own.function(), &own.analyses.loops[root]);
    let levels = gains.iter().map(|gain| gain.1.level).sorted().dedup().collect_vec();
    let start = gains.iter().find(|gain| gain.0 == root).map_or(0, |gain| gain.1.start);
    let lowest = gains.iter().filter(|gain| gain.1.level == levels[0]);
    let tests = lowest.map(|(id, gain)| is_long(&mut own.scev(), root, *id, gain, start)).collect_vec();
    let is_long = own.scev().any(&tests);
    (!own.scev().is_zero(is_long)).then_some(())?;

    let (preheader, latch, phis) = (data.preheader?, data.latch?, function.phis(data.header).collect());
    let counted = CountedExit::of(&mut own.scev(), root);
    let scalar =
        ScalarLoop { counted, id: root, preheader, header: data.header, latch, phis, planned: data.blocks.clone() };
    let operands = analyses.instructions(root).flat_map(|inst| function[inst].args.iter().copied());
    // One test of a search's count does for both its start and its call.
    let after_start = gains.iter().filter(|gain| gain.0 == root).map(|gain| gain.1.least as u32).min().unwrap_or(0);
    let test = Some(is_long).filter(|&test| !own.scev().is_one(test) && (start == 0 || counted.is_none()));
    let code = choice::build(&own.scev(), &scalar, test, [start, after_start], &levels);
    Some(Dispatch {
        code,
        versions: levels.iter().map(|&level| Some((level, fusion(own, root, level)?))).collect::<Option<_>>()?,
        heat: gains.iter().map(|gain| gain.1.outlook.heat).fold(0.0, f32::max),
        is_started: start > 0,
        private_slots: operands.filter(|&value| own.is_private(value)).unique().collect(),
        scalar,
    })
}
