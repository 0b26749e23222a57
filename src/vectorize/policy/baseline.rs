//! What LLVM makes of a loop by itself, which is what a plan has to beat.

use crate::cost::UNROLLED_INSTRUCTIONS;
use crate::host::Features;
use crate::ir::{BinOp, Block, Flags, Intrinsic, Op, Value};
use crate::plan::{Fold, Kind, Limit, Node, Plan, Region};
use crate::vectorize::context::Context;
use itertools::Itertools;

/// LLVM finds a last index only if it can spare a value of the index's type to mean "none".
const MAX_INDEXED_COUNT: u64 = 1 << 31;
/// A vector beats interleaved recurrences in registers of their own only with this many steps of each.
const LEAST_STEPS: u32 = 3;

/// Whether the plan has nothing that LLVM's vectorizer lacks. A serial part that feeds nothing else is no gain either.
pub fn is_ordinary(plan: &Plan, cx: &Context) -> bool {
    has_ordinary_body(plan, cx, |node| is_known(plan, cx, node)) && ends_by_its_count(plan, cx)
}

/// Whether LLVM gives the loop vectors, if only up to the first of several exits that it can count.
pub fn gets_vectors(plan: &Plan, cx: &Context) -> bool {
    let are_counted = || cx.env.scev().counts(cx.scalar.id).exits.iter().all(|exit| exit.count.exact().is_some());
    // It loads a factor again in each iteration, where a plan keeps it in a register.
    let is_factor = |node: Node| matches!(plan[node].kind, Kind::Invariant(_)) && plan[node].ty.is_float();
    has_ordinary_body(plan, cx, |node| is_factor(node) || is_known(plan, cx, node))
        && (ends_by_its_count(plan, cx) || are_counted())
}

/// Whether LLVM would unroll the loop or give it vectors.
pub fn is_more_than_scalar(plan: &Plan, cx: &Context) -> bool {
    let data = &cx.env.analyses.loops[cx.scalar.id];
    let is_small = data.children.is_empty() && cx.env.function().size(&data.blocks) <= UNROLLED_INSTRUCTIONS;
    is_small && is_counted(cx) || gets_vectors(plan, cx)
}

/// Whether the loop has one exit, whose count is known.
pub fn is_counted(cx: &Context) -> bool {
    matches!(&cx.env.scev().counts(cx.scalar.id).exits[..], [exit] if exit.count.exact().is_some())
}

fn has_ordinary_body(plan: &Plan, cx: &Context, is_known: impl Fn(Node) -> bool) -> bool {
    let is_whole = plan.rolled == 1 && plan.period == 1 && cx.env.analyses.loops[cx.scalar.id].children.is_empty();
    is_whole
        && plan.guessed_stride.is_none_or(|stride| stride == 1)
        && plan.placed().into_iter().all(is_known)
        && keeps_instructions(plan, cx)
        && keeps_order(plan, cx)
}

fn is_known(plan: &Plan, cx: &Context, node: Node) -> bool {
    let is_used = |node: Node| plan[node].users.iter().any(|&user| plan[user].region == Region::BODY);
    match &plan[node].kind {
        kind if matches!(plan[node].region, Region::ENTRY | Region::RESUME) => {
            kind.access().is_none() && !matches!(kind, Kind::Cap(limit) if limit.passes())
        }
        Kind::Op(_) | Kind::Induction(_) | Kind::Part(_) | Kind::Call(_) | Kind::Phi | Kind::Yield => true,
        // LLVM does not skip an empty mask, which can make a version far slower than the loop that it stands for.
        Kind::Load(_) if cx.env.function().heat.is_some() => plan.mask(node).is_some_and(|mask| plan.is_true(mask)),
        Kind::Load(_) | Kind::Store(_) | Kind::LoadGroup(..) | Kind::StoreGroup(..) => true,
        Kind::Reduce(Fold::Combine(Op::Intrinsic(Intrinsic::MinNum | Intrinsic::MaxNum))) => {
            plan[node].flags.contains(Flags::NSZ)
        }
        Kind::Reduce(Fold::Combine(op)) => *op != Op::Intrinsic(Intrinsic::UAddSat),
        Kind::Reduce(Fold::Widening(_)) => {
            cx.env.target.unit().features.contains(Features::DOT_PRODUCT) && cx.env.sums_bytes(cx.scalar.id)
        }
        Kind::Previous => !is_used(node) || matches!(plan[plan.next(node)].kind, Kind::Load(_) | Kind::Previous),
        Kind::Selection(..) => {
            finds_last_index(plan)
                && cx.env.scev().max_trip_count(cx.scalar.id).is_some_and(|count| count < MAX_INDEXED_COUNT)
        }
        Kind::Serial(region) => !plan[*region].nodes.iter().copied().any(is_used),
        _ => false,
    }
}

/// LLVM can move any other test in front of the loop only if it is invariant.
fn ends_by_its_count(plan: &Plan, cx: &Context) -> bool {
    let (analyses, scalar) = (cx.env.analyses, &cx.scalar);
    let is_no_obstacle = |&block: &Block| {
        let (function, branch) = (&analyses.function, &analyses.function[analyses.function.terminator(block)]);
        let mut ways_off = function[block].succs.iter().filter(|to| !scalar.planned.contains(to));
        ways_off.all(|&to| {
            block == scalar.latch && !function.leads_to_panic(to)
                || !analyses.loops.defines(function, scalar.id, branch.args[0])
        })
    };
    let ends = plan[Region::ENTRY].nodes.iter().filter(|&&node| plan[node].kind == Kind::Cap(Limit::End));
    ends.count() <= 1 && scalar.planned.iter().all(is_no_obstacle)
}

/// Whether the plan has the loop's recurrences, accesses and slow operations as they are written.
fn keeps_instructions(plan: &Plan, cx: &Context) -> bool {
    let (analyses, function, body) = (cx.env.analyses, cx.env.function(), plan.within(Region::BODY));
    let has = |inst: Value, test: &dyn Fn(&Kind) -> bool| {
        body.iter().any(|&node| plan[node].origin == Some(inst) && test(&plan[node].kind))
    };
    let is_varying = |value: &Value| analyses.loops.defines(function, cx.scalar.id, *value);
    let is_kept = |inst: Value| match &function[inst].op {
        Op::Phi(_) if cx.scalar.phis.contains(&inst) => has(inst, &Kind::is_recurrence) || is_induction(cx, inst),
        Op::Store { .. } => {
            function[inst].block.is_some_and(|block| analyses.dominators.dominates(block, cx.scalar.latch))
        }
        Op::Binary(op) if op.division().is_none() || function.constant(function[inst].args[1]).is_some() => true,
        op @ (Op::Binary(_) | Op::Intrinsic(Intrinsic::FpToSiSat | Intrinsic::FpToUiSat)) => {
            !function[inst].args.iter().any(is_varying) || has(inst, &|kind| *kind == Kind::Op(op.clone()))
        }
        _ => true,
    };
    let accesses = plan[Region::BODY].nodes.iter().filter(|&&node| plan[node].kind.access().is_some());
    cx.scalar.planned.iter().flat_map(|&block| &function[block].insts).copied().all(is_kept)
        && accesses.map(|&node| plan[node].origin).all_unique()
}

fn is_induction(cx: &Context, phi: Value) -> bool {
    let (function, mut scev) = (cx.env.function(), cx.env.scev());
    let (e, next) = (scev.expr(phi), function.incoming_from(phi, cx.scalar.latch));
    scev.affine_in(e, cx.scalar.id).is_some() || next.is_some_and(|next| function[next].flags.contains(Flags::REASSOC))
}

/// Whether each dependence that a block can span runs forwards through the code.
fn keeps_order(plan: &Plan, cx: &Context) -> bool {
    let place = |node: Node| plan[node].origin.and_then(|inst| cx.env.analyses.place(inst));
    let mut dependences = plan.memory.dependences(plan).into_iter();
    dependences.all(|it| it.distance >= plan.max_lanes.into() || place(it.before) <= place(it.after))
}

/// Whether the original loop gets vectors too: LLVM takes float extremes with no care for what the guards look for.
pub fn reduces_extremes(plan: &Plan, cx: &Context) -> bool {
    let is_extreme = |op: &Op| matches!(op, Op::Intrinsic(Intrinsic::MinNum | Intrinsic::MaxNum));
    cx.env.analyses.loops[cx.scalar.id].blocks.len() == 1
        && !plan.find(|kind| matches!(kind, Kind::Reduce(Fold::Combine(op)) if is_extreme(op))).is_empty()
}

/// Whether it keeps the plan's interleaved recurrences in registers, where they are as fast.
pub fn keeps_chains_in_registers(plan: &Plan, cx: &Context) -> bool {
    plan.placed().into_iter().any(|node| match plan[node].kind {
        Kind::Compose(_, distance @ 2..) => cx.env.target.unit().bits < LEAST_STEPS * distance * plan[node].ty.bits(),
        _ => false,
    })
}

/// Whether unrolling lets it fold several steps of the plan's recurrences into one, since no data goes into them.
pub fn folds_steps(plan: &Plan) -> bool {
    let is_linear =
        |kind: &Kind| matches!(kind, Kind::Induction(_) | Kind::Op(Op::Cast(_) | Op::Binary(BinOp::Add | BinOp::Sub)));
    let mut kinds = plan.within(Region::BODY).into_iter().map(|node| &plan[node].kind);
    kinds.all(|kind| *kind == Kind::Reduce(Fold::Horner) || is_linear(kind))
}

/// LLVM blends a vector of indices, so on narrower data it has fewer lanes than the plan.
fn finds_last_index(plan: &Plan) -> bool {
    let &[selection] = &plan.find(|kind| matches!(kind, Kind::Selection(..)))[..] else { return false };
    let Kind::Selection(None, region) = plan[selection].kind else { return false };
    let &[index] = &plan[plan.terminator(region)].args[..] else { return false };
    let loads = plan.find(|kind| matches!(kind, Kind::Load(_)));
    plan[index].kind == Kind::Induction(Region::BODY)
        && plan[index].ty.is_int()
        && plan.small(plan.step(index)).is_some_and(|step| step > 0)
        && loads.into_iter().all(|load| plan[load].ty.bits() >= plan[index].ty.bits())
}
