//! Whether a run of a nest is long enough for its version.

use super::gain::Gain;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Block, IntPred, Loop, Op, Sign, Value};
use crate::vectorize::start;
use itertools::Itertools;

/// A test before `root` for whether `inner` runs long enough for its gain, after `start` steps. Either answer is safe, so
/// it may wrap.
pub fn is_long(scev: &mut Scev, root: Loop, inner: Loop, gain: &Gain, start: u32) -> Expr {
    let loops = &scev.analyses().loops;
    let nest = std::iter::successors(Some(inner), |&id| loops[id].parent.filter(|_| id != root)).collect_vec();
    let in_all = runs_at_least(scev, root, &nest, gain.least + u64::from(start));
    let others = gain.runs.iter().filter(|run| inner != root || run.0 != root);
    let mut tests = others.map(|&(id, least)| runs_at_least(scev, root, &[id], least.into())).collect_vec();
    tests.push(in_all);
    scev.all(&tests)
}

/// Whether the counts of these loops, which are in `root`, may multiply to `least`.
fn runs_at_least(scev: &mut Scev, root: Loop, nest: &[Loop], least: u64) -> Expr {
    let most = nest.iter().try_fold(1_u64, |product, &id| product.checked_mul(scev.max_trip_count(id)?));
    if least == 0 || most.is_some_and(|most| most < least) {
        return scev.truth(least == 0);
    }
    let counts = nest.iter().map(|&id| count(scev, root, id)).collect::<Option<Vec<_>>>();
    let Some(total) = counts.and_then(|counts| counts.into_iter().reduce(|a, b| scev.mul(a, b))) else {
        return scev.truth(true);
    };
    scev.compare_imm(IntPred::Uge, total, least)
}

/// About the most iterations of a loop if it leaves by the last of its exits that is counted and is no panic.
pub fn count(scev: &mut Scev, root: Loop, id: Loop) -> Option<Expr> {
    let analyses = scev.analyses();
    let function = &analyses.function;
    let is_panic = |from: Block| function[from].succs.iter().any(|&to| function.leads_to_panic(to));
    let counts = scev.counts(id);
    let exits = counts.exits.iter().rev().sorted_by_key(|exit| is_panic(exit.from));
    let edges = exits.filter_map(|exit| Some((exit.from, exit.count.at_most()?))).find_map(|(from, edges)| {
        let cheap = longest(scev, root, id, edges).filter(|&edges| start::is_cheap(scev, edges, root));
        cheap.or_else(|| by_bound(scev, root, from, edges))
    })?;
    let edges = scev.resize(edges, 64, Sign::Unsigned);
    Some(scev.offset(edges, 1))
}

/// The greatest value in `root` of a count that moves with the loops around `id`, as a triangle's does.
fn longest(scev: &mut Scev, root: Loop, id: Loop, edges: Expr) -> Option<Expr> {
    if id == root || scev.is_invariant(edges, root) {
        return Some(edges);
    }
    let outer = scev.analyses().loops[id].parent?;
    let (first, step) = scev.affine_in(edges, outer)?;
    let extreme = if scev.as_constant(step)?.to_i64()? > 0 {
        let steps = count(scev, root, outer)?;
        let steps = scev.resize(steps, scev.bits(edges), Sign::Unsigned);
        let growth = scev.mul(step, steps);
        scev.add(first, growth)
    } else {
        first
    };
    longest(scev, root, outer, extreme)
}

/// A count in terms of the bound that its exit tests, which the program has computed already. That may take a division.
fn by_bound(scev: &mut Scev, root: Loop, exit: Block, edges: Expr) -> Option<Expr> {
    let (function, loops) = (&scev.analyses().function, &scev.analyses().loops);
    let test = &function[*function[function.terminator(exit)].args.first()?];
    let is_bound = |&&value: &&Value| function[value].ty.is_int() && !loops.defines(function, root, value);
    let bound = *test.args.iter().find(is_bound).filter(|_| matches!(test.op, Op::ICmp(_)))?;
    let (computed, known) = (scev.expr(bound), scev.opaque(bound));
    let slack =
        (scev.bits(computed) == scev.bits(edges) && scev.bits(edges) <= 64).then(|| scev.sub(edges, computed))?;
    scev.as_constant(slack).is_some().then(|| scev.add(known, slack))
}
