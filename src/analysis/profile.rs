//! What is known about how a loop will run: from the profile or the branch weights where there are any, and otherwise
//! from the priors below.

use super::scev::Scev;
use crate::ir::{Attributes, BinOp, Block, Function, Loop, Op, Value};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;

/// A function of up to this many instructions, and three for each of a loop's, is there for the sake of that loop.
const SMALL_FUNCTION: usize = 80;
/// More innermost loops than this in one function share its time.
const FEW_LOOPS: f32 = 4.0;
/// However large its function, a loop may be the one that matters.
const LEAST_HEAT: f32 = 0.25;
/// What `__builtin_expect` and Rust's cold paths say, with some margin.
const UNLIKELY: f32 = 1.0 / 1000.0;
/// The odds that a pointer in memory, which a program tests, is not null.
pub const POINTER_IS_SET: f32 = 0.6;
/// A smaller saving is within the cost model's error.
pub const LEAST_SAVING: f32 = 0.23;
/// No error of the cost model's undoes a saving of this size.
const SURE_SAVING: f32 = 0.8;
/// The instructions that saving all of a hot loop's time is worth.
const PRICE: f32 = 2100.0;

#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// How likely the program's time is to depend on the loop, from 0 to 1.
    pub heat: f32,
    /// How many iterations in a row go the usual way, if the weights or a prior say.
    pub run: Option<f32>,
}

impl Outlook {
    /// The `usual` blocks are the loop's, or some of them.
    pub fn new(scev: &mut Scev, id: Loop, usual: &[Block]) -> Self {
        Self { heat: heat(scev, id), run: run(scev, id, usual).or_else(|| run_until_full(scev, id)) }
    }
}

/// Whether saving this share of a loop's time pays for this many more instructions.
pub fn pays(outlook: Outlook, saving: f32, growth: usize) -> bool {
    saving >= LEAST_SAVING && earns(outlook, saving, growth)
}

/// The same for a plan of Lathe's own. One that is expected to gain little may well gain nothing, and is tried only where
/// the loop is surely hot.
pub fn plan_pays(outlook: Outlook, saving: f32, odds: f32, growth: usize) -> bool {
    let trust = if outlook.heat < 1.0 { (saving / SURE_SAVING).min(1.0).powi(2) } else { 1.0 };
    odds * saving >= LEAST_SAVING && earns(outlook, odds * saving * trust, growth)
}

/// The same for a saving that is certain, however small.
pub fn earns(outlook: Outlook, saving: f32, growth: usize) -> bool {
    outlook.heat * saving * PRICE >= growth as f32
}

fn heat(scev: &Scev, id: Loop) -> f32 {
    let analyses = scev.analyses();
    let (function, data) = (&analyses.function, &analyses.loops[id]);
    if let Some(known) = function.heat.or(function[data.header].heat) {
        return known;
    } else if function.attributes.contains(Attributes::HOT) {
        return 1.0;
    }
    let mut leaders =
        analyses.dominators.order().iter().filter(|&&block| analyses.dominators.dominates(block, data.header));
    // Leaving a loop is unlikely at each try, and yet it happens.
    let is_unlikely = |&block: &Block| match function[block].preds[..] {
        [from] if analyses.loops.innermost(from).is_none_or(|around| analyses.loops.contains(around, block)) => {
            odds(function, from, |to| to == block).is_some_and(|odds| odds < UNLIKELY)
        }
        _ => false,
    };
    if leaders.any(is_unlikely) {
        return 0.0;
    }
    let share =
        (SMALL_FUNCTION + 3 * function.size(&data.blocks)) as f32 / function.size(analyses.dominators.order()) as f32;
    let rivals = analyses.loops.iter().filter(|&other| analyses.loops[other].children.is_empty()).count();
    share.clamp(LEAST_HEAT, 1.0).min(FEW_LOOPS / rivals as f32).max(LEAST_HEAT / 2.0)
}

/// The odds that `block` goes on to one of the chosen successors.
pub fn odds(function: &Function, block: Block, is_chosen: impl Fn(Block) -> bool) -> Option<f32> {
    let edges = || function[block].succs.iter().zip(&function[block].weights).map(|(&to, &weight)| (to, weight as f32));
    let total: f32 = edges().map(|edge| edge.1).sum();
    (total > 0.0).then(|| edges().filter(|edge| is_chosen(edge.0)).map(|edge| edge.1).sum::<f32>() / total)
}

/// A way off the usual blocks may lack weights only if it is a panic, or counted, and so tested before a run.
fn run(scev: &mut Scev, id: Loop, usual: &[Block]) -> Option<f32> {
    let analyses = scev.analyses();
    let (function, loops) = (&analyses.function, &analyses.loops);
    usual.iter().find(|&&block| !function[block].weights.is_empty())?;
    let (mut frequency, mut ending) = (SecondaryMap::<Block, f32>::new(), None);
    frequency[loops[id].header] = 1.0;
    for &block in usual {
        let succs = &function[block].succs;
        let ends_run = |to: Block| !usual.contains(&to) && !function.leads_to_panic(to);
        if succs.iter().any(|&to| ends_run(to)) {
            let is_counted = |scev: &mut Scev| {
                scev.counts(id).exits.iter().any(|exit| exit.from == block && exit.count.exact().is_some())
            };
            match odds(function, block, ends_run) {
                Some(odds) => *ending.get_or_insert(0.0) += frequency[block] * odds,
                None => is_counted(scev).then_some(())?,
            }
        }
        let is_forward = |to: Block| !analyses.dominators.dominates(to, block);
        let ways = succs.iter().filter(|&&to| usual.contains(&to) && is_forward(to)).count();
        for &to in succs.iter().filter(|&&to| is_forward(to)) {
            // An inner loop is left as often as it is entered.
            let weighed = odds(function, block, |other| other == to).filter(|_| loops.innermost(block) == Some(id));
            frequency[to] += frequency[block] * weighed.unwrap_or(1.0 / ways.max(1) as f32);
        }
    }
    ending.map(|ending: f32| 1.0 / ending.max(1e-6))
}

/// A number that is gathered by an even factor, as digits and bits are, loses its first parts once it is full. So its
/// loop is taken to end half way there.
fn run_until_full(scev: &Scev, id: Loop) -> Option<f32> {
    let (analyses, function) = (scev.analyses(), &scev.analyses().function);
    let users = |value: Value| analyses.instructions(id).filter(move |&inst| function[inst].args.contains(&value));
    let is_stored = |value: Value| {
        users(value).any(|user| {
            matches!(function[user].op, Op::Store { .. })
                && analyses.loops.defines(function, id, function[user].args[0])
        })
    };
    let run = |phi: Value| {
        let next = scev.start_and_next(phi).filter(|_| function[phi].ty.is_int())?.1;
        let is_test = |user: &Value| matches!(function[*user].op, Op::ICmp(_) | Op::Overflow(..));
        let growth = users(phi).filter(|user| !is_test(user)).exactly_one().ok().filter(|_| !is_stored(next))?;
        let feeds = |value: Value| function[value].args.contains(&growth);
        (feeds(next) || function[next].args.iter().copied().any(feeds)).then_some(())?;
        let growth = &function[growth];
        let amount = function.constant(*growth.args.get(1)?)?.to_u64()?;
        let bits = match growth.op {
            Op::Binary(BinOp::Shl) => amount as f32,
            Op::Binary(BinOp::Mul) if amount % 2 == 0 => (amount as f32).log2(),
            _ => return None,
        };
        (bits >= 2.0).then(|| function[phi].ty.bits() as f32 / bits / 2.0)
    };
    function.phis(analyses.loops[id].header).filter_map(run).reduce(f32::min)
}
