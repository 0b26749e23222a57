//! Sorts accesses into streams, and adds the tests that keep the streams apart.

mod blocks;
mod nests;
mod walk;

use crate::analysis::scev::Lasting;
use crate::ir::{BinOp, Emit, IntPred, Intrinsic, Op, Sign};
use crate::plan::{Conflict, Feature, Kind, Limit, Member, Node, Plan, Region, Retry, Stream};
use crate::vectorize::{Context, Reason, Refusal};
use blocks::guard_against;
use itertools::{Itertools, iproduct};
use nests::keep_to_columns;
use walk::{Extent, Walk};

/// More tests than this cost too much code and time.
const MAX_TESTED_PAIRS: usize = 32;
/// Accesses further apart than this are not worth seeing as one stream.
const MAX_OFFSET: u64 = 1 << 30;
/// A load that follows its store by fewer iterations stalls for longer than they take one by one.
const STALLING_DISTANCE: u64 = 32;

struct Draft {
    members: Vec<Member>,
    walk: Option<Walk>,
}

pub fn separate_streams(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let drafts = find_streams(plan, cx);
    let writes = |plan: &Plan, (a, b): &(&Member, &Member)| plan[a.node].kind.writes() || plan[b.node].kind.writes();
    let mut pairs = Vec::new();
    for ((i, a), (j, b)) in drafts.iter().enumerate().tuple_combinations() {
        let clash = iproduct!(&a.members, &b.members)
            .find(|pair| writes(plan, pair) && cx.may_alias(plan, pair.0.node, pair.1.node));
        pairs.extend(clash.map(|(a, b)| (i, j, plan[if plan[a.node].kind.writes() { a.node } else { b.node }].origin)));
    }
    if let Some(&(.., place)) = pairs.get(MAX_TESTED_PAIRS) {
        return Err(Reason::Dependence.at(place));
    }

    for (index, draft) in drafts.iter().enumerate() {
        let stride = draft
            .walk
            .as_ref()
            .filter(|walk| walk.is_exact && walk.inner.is_empty())
            .and_then(|walk| plan.small(walk.step));
        let is_moved = |member: &Member| is_moved_out(plan, member);
        let mut own_pairs = draft.members.iter().tuple_combinations().filter(|pair| writes(plan, pair));
        if let Some((member, _)) = own_pairs.find(|(a, b)| (is_moved(a) || is_moved(b)) && a.overlaps(**b)) {
            return Err(Reason::Dependence.at(plan[member.node].origin));
        }
        // Lanes reach a store in an inner loop at different times, so the last to write a shared cell is not the last lane.
        let is_shared = |member: &&Member| {
            let is_nested = plan[member.node].kind.writes() && plan.outermost(member.node) != member.node;
            is_nested && stride.is_some_and(|stride| stride.unsigned_abs() < member.bytes.unsigned_abs())
        };
        if let Some(member) = draft.members.iter().find(is_shared) {
            return Err(Reason::Dependence.at(plan[member.node].origin));
        }
        plan.memory.streams.push(Stream { members: draft.members.clone(), stride, is_entangled: false });
        // The lanes of one store are in order, unless an inner loop repeats it.
        let is_repeated = draft.members.len() > 1 || plan[draft.members[0].node].region != Region::BODY;
        if stride.is_none() && is_repeated && draft.members.iter().any(|member| plan[member.node].kind.writes()) {
            let conflict = within_stream(plan, cx, draft).unwrap_or(Conflict::Unknown);
            plan.memory.conflicts.push((index, index, conflict));
        }
    }
    for (i, j, place) in pairs {
        let tested = between_streams(plan, cx, &drafts[i], &drafts[j]).or_else(|| {
            let mut ways = [(&drafts[i], &drafts[j]), (&drafts[j], &drafts[i])]
                .into_iter()
                .filter(|(own, _)| own.members.len() == 1);
            ways.find_map(|(own, other)| guard_against(plan, own.members[0].node, other.walk.as_ref()?)).map(|()| None)
        });
        let Some(conflict) = tested.unwrap_or(Some(Conflict::Unknown)) else {
            continue;
        };
        if conflict == Conflict::Unknown
            && drafts[i].members.iter().chain(&drafts[j].members).any(|member| is_moved_out(plan, member))
        {
            return Err(Reason::Dependence.at(place));
        }
        let is_nest = [i, j].iter().any(|&index| drafts[index].walk.as_ref().is_none_or(|walk| !walk.inner.is_empty()));
        [i, j]
            .into_iter()
            .for_each(|index| plan.memory.streams[index].is_entangled |= is_nest || conflict == Conflict::Unknown);
        plan.memory.conflicts.push((i, j, conflict));
    }
    Ok(())
}

/// Whether the access happens at another time than the scalar loop's, so that no order can make up for it.
fn is_moved_out(plan: &Plan, member: &Member) -> bool {
    matches!(plan[member.node].region, Region::ENTRY | Region::RESUME)
        || matches!(plan[member.node].kind, Kind::Lookup(..) | Kind::Compress(_) | Kind::StoreBit(_))
}

fn find_streams(plan: &mut Plan, cx: &Context) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = Vec::new();
    for node in plan.placed() {
        // A plain load in the entry only looks ahead.
        if plan[node].kind.access().is_none() || plan.is_invariant(node) && matches!(plan[node].kind, Kind::Load(_)) {
            continue;
        }
        let (walk, bytes) = (Walk::of(plan, cx, node), plan.accessed_type(node).bytes().into());
        if let Some(ended) = drafts.iter_mut().find(|draft| terminates(plan, node, draft.members[0].node)) {
            ended.walk.iter_mut().for_each(|walk| walk.high += bytes);
            continue;
        }
        let is_exact = |walk: &Option<Walk>| walk.as_ref().is_some_and(|walk| walk.is_exact);
        let home = drafts.iter_mut().filter(|draft| is_exact(&walk) && is_exact(&draft.walk)).find_map(|draft| {
            let offset = cx.difference(plan, plan.address(node), plan.address(draft.members[0].node))?;
            (offset.unsigned_abs() < MAX_OFFSET).then_some((draft.walk.as_mut()?, &mut draft.members, offset))
        });
        match home {
            Some((walk, members, offset)) => {
                (walk.low, walk.high) = (walk.low.min(offset), walk.high.max(offset + bytes));
                members.push(Member { node, offset, bytes });
            }
            None => drafts.push(Draft { members: vec![Member { node, offset: 0, bytes }], walk }),
        }
    }
    drafts
}

/// Whether `store` comes after the loop, just behind what a compressing store has kept.
fn terminates(plan: &Plan, store: Node, compress: Node) -> bool {
    let (Kind::Compress(_), Some((Op::Index(_), &[base, total]))) =
        (&plan[compress].kind, plan.op(plan.address(store)))
    else {
        return false;
    };
    plan[total].kind == Kind::Final && [base, plan.operand(total)] == plan.args(compress)
}

fn all_keep_to_columns(plan: &mut Plan, cx: &Context, a: &Draft, b: &Draft) -> bool {
    let own = |draft: &Draft, member: &Member| {
        Some(Walk { low: member.offset, high: member.offset + member.bytes, ..draft.walk.clone()? })
    };
    iproduct!(&a.members, &b.members).all(|(x, y)| {
        let both_read = !plan[x.node].kind.writes() && !plan[y.node].kind.writes();
        both_read || own(a, x).zip(own(b, y)).is_some_and(|(x, y)| keep_to_columns(plan, cx, &x, &y))
    })
}

/// For a stream with a run-time step or in an inner loop.
fn within_stream(plan: &mut Plan, cx: &Context, draft: &Draft) -> Option<Conflict> {
    let walk = draft.walk.as_ref()?;
    if all_keep_to_columns(plan, cx, draft, draft) {
        return Some(Conflict::InOrder);
    }
    let extent = walk.extent(plan)?;
    let step = plan.intrinsic(Intrinsic::Abs, &[extent.step]);
    let is_apart = plan.icmp(IntPred::Uge, step, extent.size);
    let is_hopeless = plan.is_zero(is_apart)
        || !walk.inner.is_empty() && plan.small(step).is_some_and(|step| step <= walk.high - walk.low);
    (!is_hopeless).then(|| plan.require(is_apart, Retry::Never))?;
    Some(Conflict::InOrder)
}

/// `None` if no test can be made; else what is left open.
fn between_streams(plan: &mut Plan, cx: &Context, a: &Draft, b: &Draft) -> Option<Option<Conflict>> {
    let (a, b) = if reads_first(plan, b, a) { (b, a) } else { (a, b) };
    let (walk_a, walk_b) = (a.walk.as_ref()?, b.walk.as_ref()?);
    (plan[walk_a.start].ty == plan[walk_b.start].ty).then_some(())?;
    let is_one_array = cx.base(plan, walk_a.start) == cx.base(plan, walk_b.start);
    if is_one_array && all_keep_to_columns(plan, cx, a, b) {
        return Some(Some(Conflict::InOrder));
    }
    // Windows into one array overlap as a rule.
    let is_window = |walk: &Walk| !walk.inner.is_empty() || !walk.is_exact && plan.is_zero(walk.step);
    (!is_one_array || !is_window(walk_a) && !is_window(walk_b)).then_some(())?;
    let (x, y) = (walk_a.extent(plan)?, walk_b.extent(plan)?);
    let is_ordered = reads_first(plan, a, b) && walk_a.is_exact;
    let (stride_a, stride_b) = (plan.small(x.step), plan.small(y.step));
    if let Some(stride) =
        stride_a.filter(|&stride| stride != 0 && stride_b == Some(stride) && walk_a.is_exact && walk_b.is_exact)
    {
        require_distance(plan, x, y, stride, is_ordered, if cx.env.options.force { 1 } else { STALLING_DISTANCE });
        return Some(is_ordered.then_some(Conflict::InOrder));
    }

    let (x_below, y_below) = (steps_to_meet(plan, x, y), steps_to_meet(plan, y, x));
    let mut count = plan.intrinsic(Intrinsic::UMin, &[x_below, y_below]);
    // Stores that start behind the loads and are no faster stay behind them, as when packing in place.
    let may_trail = is_ordered && walk_b.period == 1 && stride_a.zip(stride_b).is_some_and(|(a, b)| 0 < b && b <= a);
    if may_trail {
        let (written, unread) = (plan.add(y.first, y.size), plan.add(x.first, x.step));
        let (trails, unbounded) = (plan.icmp(IntPred::Ule, written, unread), plan.int_like(count, -1));
        count = plan.select(trails, unbounded, count);
    }
    let crosses = is_one_array && stride_a != stride_b && !cx.move_apart(plan, walk_a.start, walk_b.start);
    plan.features.extend(crosses.then_some(Feature::Crossing));
    plan.cap(count, if crosses { Limit::Pause } else { Limit::Check });
    Some(may_trail.then_some(Conflict::InOrder))
}

/// Whether `a` only loads, and does so before the first store of `b` in an iteration.
fn reads_first(plan: &Plan, a: &Draft, b: &Draft) -> bool {
    let place = |member: &Member| {
        (!matches!(plan[member.node].region, Region::ENTRY | Region::RESUME))
            .then(|| plan.position(plan.outermost(member.node)))
    };
    let first_store = b.members.iter().filter(|member| plan[member.node].kind.writes()).map(place).min().flatten();
    a.members.iter().all(|member| {
        !plan[member.node].kind.writes() && place(member).zip(first_store).is_some_and(|(load, store)| load < store)
    })
}

/// For two streams with one stride: that no lane of `y` touches what another lane of `x` does, or with
/// `is_ordered` a later one. A block counts as at least `least` lanes.
fn require_distance(plan: &mut Plan, x: Extent, y: Extent, stride: i64, is_ordered: bool, least: u64) {
    let mut gap = plan.sub(y.first, x.first);
    if stride < 0 {
        let excess = plan.sub(x.size, y.size);
        gap = plan.sub(excess, gap);
    }
    let (step, lanes) = (plan.int_like(gap, stride.unsigned_abs()), plan.float(Kind::Width, plan[gap].ty, &[]));
    let least = plan.int_like(gap, least);
    let lanes = plan.intrinsic(Intrinsic::UMax, &[lanes, least]);
    let others = plan.advance_imm(lanes, -1);
    let reach = plan.mul(others, step);
    let nearest = if is_ordered { step } else { plan.neg(reach) };
    let (below, above) = (plan.sub(nearest, y.size), plan.add(reach, x.size));
    let lowest = plan.advance_imm(below, 1);
    let (position, forbidden) = (plan.sub(gap, lowest), plan.sub(above, lowest));
    let is_apart = plan.icmp(IntPred::Uge, position, forbidden);
    plan.require(is_apart, Retry::Never);
}

/// The iterations for which all of `lower` stays below all of `upper`. If it starts above, the
/// subtraction wraps, and the count is more than memory has room for.
fn steps_to_meet(plan: &mut Plan, lower: Extent, upper: Extent) -> Node {
    let [zero, one] = [0, 1].map(|value| plan.int_like(lower.step, value));
    let (rise, fall) =
        (plan.intrinsic(Intrinsic::SMax, &[lower.step, zero]), plan.intrinsic(Intrinsic::SMin, &[upper.step, zero]));
    let speed = plan.sub(rise, fall);
    let end = plan.add(upper.first, upper.size);
    let (span, sizes) = (plan.sub(end, lower.first), plan.add(lower.size, upper.size));
    let (span, sizes) = (plan.sub(span, one), plan.sub(sizes, one));
    if plan.is_zero(speed) {
        let is_apart = plan.icmp(IntPred::Uge, span, sizes);
        return plan.resize(is_apart, plan.count_type().bits(), Sign::Signed);
    }
    let slack = plan.intrinsic(Intrinsic::USubSat, &[sizes, speed]);
    let (room, speed) =
        (plan.intrinsic(Intrinsic::USubSat, &[span, slack]), plan.intrinsic(Intrinsic::UMax, &[speed, one]));
    let mut steps = plan.binary(BinOp::UDiv, room, speed);
    if lower.period > 1 && plan.is_zero(fall) {
        let all = plan.int_like(steps, -1);
        let most = plan.binary_imm(BinOp::UDiv, all, lower.period);
        steps = plan.intrinsic(Intrinsic::UMin, &[steps, most]);
        steps = plan.binary_imm(BinOp::Mul, steps, lower.period);
    }
    plan.as_count(steps)
}
