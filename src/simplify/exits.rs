//! Computes what leaves a loop without running it.

use super::{Change, Simplification};
use crate::analysis::scev::{Count, Expander, Expr, Func, Node, Scev};
use crate::cost::Costs;
use crate::ir::{Attributes, Block, Builder, Effects, Emit, Function, IntPred, Loop, Op, Sign, Type, Value};
use crate::options::Options;
use itertools::Itertools;

/// A closed form that costs no more than this many iterations replaces the loop for all counts.
const NEGLIGIBLE_ITERATIONS: u64 = 7;
/// Where a slow operation gives the count, the loop stays for about this many iterations.
const SHORT_RUN: u64 = 16;
/// The most that a final value may take when its loop stays.
const MAX_FINAL_CYCLES: f32 = 4.0;
/// A loop in a closed form halves a count. This many rounds are those of the short loops that matter here.
const ROUNDS: f32 = 4.0;
const MAX_EXITS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    KeptForShortRuns,
    Deleted,
}

/// The value of a phi outside the loop, in terms of values from before it.
#[derive(Clone, Copy, PartialEq)]
enum Final {
    Unchanged(Value),
    Integer(Expr),
    Pointer { base: Value, offset: Expr },
}

/// One way out of the loop.
struct Way {
    edge: (Block, Block),
    /// Whether it is taken, if no earlier one is.
    condition: Expr,
    values: Vec<Final>,
}

impl Final {
    fn find(scev: &mut Scev, value: Value, target: Loop, count: Option<Expr>) -> Option<Self> {
        let analyses = scev.analyses();
        let is_outside = |value| !analyses.loops.defines(&analyses.function, target, value);
        if is_outside(value) {
            return Some(Self::Unchanged(value));
        }
        scev.is_integer(value).then_some(())?;
        let e = scev.expr(value);
        let e = scev.solved(e, target)?;
        let last = if scev.is_invariant(e, target) { e } else { scev.at_iteration(e, target, count?) };
        if !analyses.function[value].ty.is_ptr() {
            return Some(Self::Integer(last));
        }
        // A pointer must come from the same object as before, and not only have the same address.
        let base = scev.base_pointer_outside(value, is_outside).filter(|&base| is_outside(base))?;
        let start = scev.expr(base);
        Some(Self::Pointer { base, offset: scev.sub(last, start) })
    }

    fn build(self, scev: &Scev, expander: &mut Expander, b: &mut Builder) -> Value {
        let function = &scev.analyses().function;
        match self {
            Self::Unchanged(value) => b.host(function, value),
            Self::Integer(e) => expander.expand(scev, b, e),
            Self::Pointer { base, offset } => {
                let (base, offset) = (b.host(function, base), expander.expand(scev, b, offset));
                b.index(base, offset, 1)
            }
        }
    }
}

/// Skips a loop that has no effects, and whose results can be had without it.
pub fn bypass(scev: &mut Scev, costs: &Costs, target: Loop, options: &Options, result: &mut Simplification) -> Fate {
    try_bypass(scev, costs, target, options, result).unwrap_or(Fate::Kept)
}

fn try_bypass(
    scev: &mut Scev,
    costs: &Costs,
    target: Loop,
    options: &Options,
    result: &mut Simplification,
) -> Option<Fate> {
    let analyses = scev.analyses();
    let (function, data) = (&analyses.function, &analyses.loops[target]);
    let observable = Effects::WRITES | Effects::LEAVES | Effects::PINNED | Effects::MARKS;
    let mut insts = data.blocks.iter().flat_map(|&block| &function[block].insts);
    let preheader =
        data.preheader.filter(|_| !insts.any(|&inst| function[inst].op.effects().intersects(observable)))?;
    let ways = ways_out(scev, target).filter(|_| scev.always_ends(target))?;

    let mut fragment = build_bypass(scev, &ways, None);
    let (closed, body) =
        (time_of(costs, &fragment), data.blocks.iter().map(|&block| costs.straight_line(function, block)).sum::<f32>());
    let break_even = (closed / body.max(1.0)) as u64;
    let is_long = if options.force || !data.children.is_empty() { None } else { long_run(scev, target, break_even) };
    if !options.force && function.attributes.contains(Attributes::OPTIMIZE_SIZE) && (closed > body || is_long.is_some())
    {
        return None;
    }
    if let Some(is_long) = is_long {
        let is_short = scev.not(is_long);
        (!scev.holds(is_short, preheader, &[])).then_some(())?;
        fragment = build_bypass(scev, &ways, Some(is_long));
    }
    let has_results = ways.iter().flat_map(|way| &way.values).any(|value| !matches!(value, Final::Unchanged(_)));
    let message = match (has_results, is_long.is_some()) {
        (false, _) => "deleted a loop that computes nothing",
        (true, false) => "replaced a loop by its closed form",
        (true, true) => "replaced all but short runs of a loop by its closed form",
    };
    result.add(
        target,
        None,
        message,
        Change::Bypass {
            preheader,
            blocks: data.blocks.clone(),
            edges: ways.iter().map(|way| way.edge).collect(),
            fragment,
        },
    );
    Some(if is_long.is_some() { Fate::KeptForShortRuns } else { Fate::Deleted })
}

fn time_of(costs: &Costs, fragment: &Function) -> f32 {
    let rounds = |block: Block| if fragment[block].succs.contains(&block) { ROUNDS } else { 1.0 };
    fragment.blocks.keys().map(|block| rounds(block) * costs.straight_line(fragment, block)).sum()
}

fn ways_out(scev: &mut Scev, target: Loop) -> Option<Vec<Way>> {
    let analyses = scev.analyses();
    let function = &analyses.function;
    let edges = analyses.loops.exits(function, target).unique().take(MAX_EXITS + 1).collect_vec();
    let is_plain =
        |&(from, _): &(Block, Block)| matches!(function[function.terminator(from)].op, Op::Branch | Op::Switch);
    (edges.len() <= MAX_EXITS && edges.iter().all(is_plain)).then_some(())?;
    let values = |scev: &mut Scev, (from, to): (Block, Block), count| -> Option<Vec<_>> {
        function.phis(to).map(|phi| Final::find(scev, function.incoming_from(phi, from)?, target, count)).collect()
    };
    // If all exits lead to the same, it does not matter which is taken, or when.
    let same: Option<Vec<_>> = edges.iter().map(|&edge| Some((edge.1, values(scev, edge, None)?))).collect();
    if let Some(Ok((_, values))) = same.map(|same| same.into_iter().all_equal_value()) {
        return Some(vec![Way { edge: edges[0], condition: scev.truth(true), values }]);
    }
    let counts = scev.counts(target);
    let total = counts.exact.filter(|&count| scev.bits(count) <= crate::analysis::scev::COUNTER_BITS)?;
    let mut ways = Vec::new();
    for exit in counts.exits.iter().filter(|exit| exit.count != Count::Never) {
        let (edge, count) = (*edges.iter().filter(|edge| edge.0 == exit.from).exactly_one().ok()?, exit.count.exact()?);
        let (own, least) = scev.matched(count, total);
        ways.push(Way {
            edge,
            condition: scev.compare(IntPred::Eq, own, least),
            values: values(scev, edge, Some(count))?,
        });
    }
    Some(ways)
}

/// A cheap test for whether the loop runs long enough that the closed form is faster; `None` if it always is.
fn long_run(scev: &mut Scev, target: Loop, break_even: u64) -> Option<Expr> {
    let count = scev.counts(target).exact.filter(|_| break_even > 1)?;
    let is_long = match slow_part(scev, count) {
        Some((Func::Sqrt, args)) => at_least(scev, args[0], SHORT_RUN * SHORT_RUN),
        Some((_, args)) => {
            let run = scev.int_like(args[0], SHORT_RUN);
            let part = scev.udiv(args[0], run);
            scev.compare(IntPred::Uge, part, args[1])
        }
        None if break_even > NEGLIGIBLE_ITERATIONS => at_least(scev, count, break_even),
        None => return None,
    };
    (!scev.holds(is_long, scev.analyses().loops[target].header, &[])).then_some(is_long)
}

fn at_least(scev: &mut Scev, e: Expr, limit: u64) -> Expr {
    let limit = scev.int(u64::BITS, limit);
    let (e, limit) = scev.matched(e, limit);
    scev.compare(IntPred::Uge, e, limit)
}

/// A square root or a division by a variable in `e`.
fn slow_part(scev: &Scev, e: Expr) -> Option<(Func, Vec<Expr>)> {
    match scev.node(e) {
        Node::Apply(Func::Sqrt, args) => Some((Func::Sqrt, args.to_vec())),
        Node::Apply(func @ Func::Div(Sign::Unsigned), args) if scev.as_constant(args[1]).is_none() => {
            Some((*func, args.to_vec()))
        }
        // Only the length of such a quotient is used.
        Node::Apply(Func::Ctlz, _) => None,
        node => node.operands().find_map(|operand| slow_part(scev, operand)),
    }
}

fn build_bypass(scev: &Scev, ways: &[Way], is_long: Option<Expr>) -> Function {
    let (mut b, mut expander) = (Builder::new(scev.analyses().function.layout), Expander::default());
    // Goes on in a new block if the condition holds, and gives the block for when it does not.
    let fork = |b: &mut Builder, expander: &mut Expander, condition: Expr| {
        let condition = expander.expand(scev, b, condition);
        let (yes, no) = (b.new_block(), b.new_block());
        b.branch(condition, yes, no);
        b.block = yes;
        no
    };
    let short = is_long.map(|is_long| fork(&mut b, &mut expander, is_long));
    for (index, way) in ways.iter().enumerate() {
        let otherwise = (index + 1 < ways.len()).then(|| fork(&mut b, &mut expander, way.condition));
        let (mut own, mut results) = (expander.clone(), vec![b.int(Type::I32, index)]);
        results.extend(way.values.iter().map(|value| value.build(scev, &mut own, &mut b)));
        b.terminate(Op::Return, &results, &[]);
        b.block = otherwise.unwrap_or(b.block);
    }
    if let Some(short) = short {
        b.block = short;
        b.terminate(Op::Return, &[], &[]);
    }
    b.function.remove_dead_code();
    b.function
}

/// Computes after the loop what only its exits use, so that the loop has one value less to carry.
pub fn final_values(scev: &mut Scev, costs: &Costs, target: Loop, result: &mut Simplification) {
    let analyses = scev.analyses();
    let function = &analyses.function;
    let edges = analyses.loops.exits(function, target).take(MAX_EXITS + 1).collect_vec();
    let is_own = |&(from, to): &(Block, Block)| {
        function[to].preds.len() == 1 && function[function.terminator(from)].op == Op::Branch
    };
    if edges.len() > MAX_EXITS || !edges.iter().all(is_own) {
        return;
    }
    let mut needed = None;
    for (from, phi) in edges.into_iter().flat_map(|(from, to)| function.phis(to).map(move |phi| (from, phi))) {
        let value = function[phi].args[0];
        if !analyses.loops.defines(function, target, value) || !scev.is_integer(value) {
            continue;
        }
        let needed = needed.get_or_insert_with(|| needed_inside(scev, target));
        let feeders = depended_on(scev, target, vec![value]);
        if function.phis(analyses.loops[target].header).all(|own| !feeders.contains(&own) || needed.contains(&own)) {
            continue;
        }
        let count = scev.counts(target).exits.iter().find(|exit| exit.from == from).and_then(|exit| exit.count.exact());
        let count = count.filter(|&count| scev.bits(count) <= crate::analysis::scev::COUNTER_BITS);
        let Some(last) = Final::find(scev, value, target, count) else { continue };
        let mut b = Builder::new(function.layout);
        let built = last.build(scev, &mut Expander::default(), &mut b);
        let mut fragment = b.finish(&[built]);
        fragment.remove_dead_code();
        if time_of(costs, &fragment) <= MAX_FINAL_CYCLES {
            result.add(target, None, "computed a final value after the loop", Change::FinalValue { phi, fragment });
        }
    }
}

type Values = rustc_hash::FxHashSet<Value>;

/// What the loop's effects and branches depend on.
fn needed_inside(scev: &Scev, target: Loop) -> Values {
    let analyses = scev.analyses();
    let function = &analyses.function;
    let insts = analyses.loops[target].blocks.iter().flat_map(|&block| &function[block].insts).copied();
    let is_root = |&inst: &Value| {
        function[inst].ty == Type::VOID || function[inst].op.effects().intersects(Effects::WRITES | Effects::LEAVES)
    };
    depended_on(scev, target, insts.filter(is_root).collect())
}

fn depended_on(scev: &Scev, target: Loop, mut work: Vec<Value>) -> Values {
    let (analyses, mut found) = (scev.analyses(), Values::default());
    while let Some(value) = work.pop() {
        if analyses.loops.defines(&analyses.function, target, value) && found.insert(value) {
            work.extend(&analyses.function[value].args);
        }
    }
    found
}
