//! A position that moves on only under a condition: compressing stores and expanding loads.

use super::{Update, associative::operation, update};
use crate::ir::{BinOp, Effects, Emit, Int, IntPred, Op, Sign, Type, fold};
use crate::plan::{Cause, Feature, Kind, Limit, Mapping, Node, Plan, Region};
use crate::vectorize::context::Context;
use crate::vectorize::transform::assume::{caps::count_while, linear::linear_in};
use crate::vectorize::transform::speculate::MIN_PAGE;
use itertools::Itertools;

pub fn as_count(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    (operation(plan, phi)?.0 == Op::Binary(BinOp::Add)).then_some(())?;
    let mut accesses = plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)));
    accesses.retain(|&access| plan[access].region == Region::BODY && plan.inputs(plan.address(access)).contains(&phi));
    accesses.first()?;
    let zero = plan.int(ty, 0);
    let term = plan.with(next, phi, zero);
    let (mask, step) = indicator(plan, term)?;

    let count = plan.insert_before(phi, Kind::Count, plan.count_type(), &[mask]);
    let step = plan.emit(Op::Const(step?), ty, &[]);
    let position = plan.stepped(start, step, count);
    plan.replace_and_erase(phi, position);
    accesses.into_iter().for_each(|access| _ = pack(plan, cx, access, count));
    plan.find(|kind| matches!(kind, Kind::Guard(Cause::Panic | Cause::Rare)))
        .into_iter()
        .for_each(|guard| _ = cap_check(plan, cx, guard, count));
    plan.phis().into_iter().for_each(|other| _ = follow_count(plan, other, count));
    let stores = plan.find(|kind| matches!(kind, Kind::Compress(_)));
    stores.iter().cartesian_product(&stores).find_map(|(&kept, &end)| sink_terminator(plan, cx, kept, end));
    plan.features.insert(Feature::Packing);
    Some(())
}

/// A fixed value that is stored behind each kept element, as a string's terminator is, lasts only behind the last.
fn sink_terminator(plan: &mut Plan, cx: &Context, kept: Node, end: Node) -> Option<()> {
    let ([base, count, _, mask], [behind, own_count, value, own_mask], ty) =
        (plan.args(kept), plan.args(end), plan.accessed_type(kept));
    let is_alike = (own_count, own_mask, plan[value].ty) == (count, mask, ty) && mask == plan.acting(count);
    (is_alike && plan.is_invariant(value) && cx.difference(plan, behind, base)? == i64::from(ty.bytes()))
        .then_some(())?;
    // Alias questions are asked of the element's store for both.
    let mut others =
        plan.placed().into_iter().filter(|&node| plan[node].kind.access().is_some() && node != kept && node != end);
    others.all(|other| !cx.may_alias(plan, end, other) || cx.may_alias(plan, kept, other)).then_some(())?;
    let total = plan.float(Kind::Final, plan.count_type(), &[count]);
    let (address, has_kept) = (plan.index(base, total, ty.bytes().into()), plan.icmp_imm(IntPred::Ne, total, 0));
    plan.insert_like(end, Region::RESUME, 0, Kind::Store(plan[end].kind.access()?), &[address, value, has_kept]);
    plan.erase(end);
    Some(())
}

/// The count is never above the iteration number, so a check that passes for all of those passes for it.
fn cap_check(plan: &mut Plan, cx: &Context, guard: Node, count: Node) -> Option<()> {
    let (test, value) = plan.conjuncts(plan.condition(guard), true).pop()?;
    let is_induction = |node: Node| matches!(plan[node].kind, Kind::Induction(_));
    (plan.inputs(test) == [count] && !plan.expression(&[test]).into_iter().any(is_induction)).then_some(())?;
    let zero = plan.int_like(count, 0);
    let iteration = plan.counter(zero);
    let test = plan.with(test, count, iteration);
    let passing = count_while(plan, test, !value, Region::BODY)?;
    let ([fails], [mask]) = (plan.args(guard), plan.args(count));
    // A vector that grows has little room, so a cap would stop a sparse filter again and again. Its blocks are tested.
    if plan[guard].kind == Kind::Guard(Cause::Rare)
        && can_read_ahead(plan, cx, mask)
        && plan.implies_any(fails, &[mask])
    {
        let own = plan.resize(mask, plan.count_type().bits(), Sign::Unsigned);
        let total = plan.add(count, own);
        let overflows = plan.icmp(IntPred::Ugt, total, passing);
        plan.set_operand(guard, 0, overflows);
    } else {
        plan.cap(passing, Limit::Pause);
        plan.erase(guard);
    }
    Some(())
}

/// Whether `speculate` will let a guard depend on the value, at little cost.
fn can_read_ahead(plan: &mut Plan, cx: &Context, value: Node) -> bool {
    let unit = cx.env.target.unit();
    let is_stream = |plan: &mut Plan, load: Node| {
        let step = plan.as_induction(plan.address(load), Region::BODY).and_then(|(_, step)| plan.small(step));
        plan.is_true(plan.acting(load)) && step == Some(plan[load].ty.bytes().into())
    };
    let nodes = plan.slice(&[value]);
    let is_simple = |node: Node| match plan[node].kind {
        _ if plan.is_invariant(node) => true,
        Kind::Load(_) => is_stream(plan, node),
        ref kind => !kind.effects().contains(Effects::TRAPS),
    };
    cx.env.may_speculate()
        && unit.readable_span >= Some(MIN_PAGE)
        && unit.scalable_bits == 0
        && nodes.into_iter().all(is_simple)
}

/// A phi that takes a function of the count at each counted iteration, such as a length that is stored.
fn follow_count(plan: &mut Plan, phi: Node, count: Node) -> Option<()> {
    let Update { hit, value, .. } = update(plan, phi);
    let is_own = |node: Node| node == count || plan.is_invariant(node) || matches!(plan[node].kind, Kind::Op(_));
    (plan.equivalent(hit, plan.acting(count)) && plan.expression(&[value]).into_iter().all(is_own)).then_some(())?;
    let (earlier, has_hit) = (plan.advance_imm(count, -1), plan.icmp_imm(IntPred::Ne, count, 0));
    let last = plan.with(value, count, earlier);
    let kept = plan.select(has_hit, last, plan.start(phi));
    plan.replace_and_erase(phi, kept);
    Some(())
}

/// Sees a term as one constant under a mask, and 0 elsewhere.
fn indicator(plan: &mut Plan, term: Node) -> Option<(Node, Option<Int>)> {
    let (op, args) = plan.op(term).map(|(op, args)| (op.clone(), args.to_vec()))?;
    Some(match (op, &args[..]) {
        (Op::Const(int), _) => (plan.truth(!int.is_zero()), Some(int).filter(|int| !int.is_zero())),
        (Op::Cast(cast), &[mask]) if plan[mask].ty == Type::BOOL => {
            (mask, Some(Int::new(1, 1).resize(plan[term].ty.bits(), cast.extension()?)))
        }
        (Op::Binary(op @ (BinOp::Mul | BinOp::Shl)), &[a, b]) => {
            let (mask, step) = indicator(plan, a)?;
            (mask, Some(fold::binary(op, &step?, plan.as_constant(b)?)?))
        }
        (Op::Select, &[condition, a, b]) => {
            let ((mask_a, step_a), (mask_b, step_b)) = (indicator(plan, a)?, indicator(plan, b)?);
            (step_a.is_none() || step_b.is_none() || step_a == step_b).then_some(())?;
            (plan.select(condition, mask_a, mask_b), step_a.or(step_b))
        }
        _ => return None,
    })
}

/// Turns an access to element `count` of an array into a `Compress` or an `Expand`.
fn pack(plan: &mut Plan, cx: &Context, access: Node, count: Node) -> Option<()> {
    let (mask, counted, ty) = (plan.mask(access)?, plan.acting(count), plan.accessed_type(access));
    let is_overwritten = plan[access].kind.writes() && plan.is_true(mask);
    (ty.bits() >= 8 && ty.bits().is_power_of_two() && (is_overwritten || plan.equivalent(mask, counted)))
        .then_some(())?;
    let conditions =
        plan.conjuncts(mask, true).into_iter().filter(|&(condition, _)| !plan.is_true(condition)).collect::<Vec<_>>();
    let mut known: Mapping = conditions.into_iter().map(|(condition, value)| (condition, plan.truth(value))).collect();
    let address = plan.substitute(plan.address(access), &mut known);
    let (base, stride) = linear_in(plan, cx, address, count, 1)?;
    (stride == i64::from(ty.bytes())).then_some(())?;
    let (kind, args) = match plan[access].kind {
        Kind::Store(how) => {
            (Kind::Compress(how), vec![base, count, plan.stored(access), if is_overwritten { mask } else { counted }])
        }
        _ => (Kind::Expand(plan[access].kind.access()?), vec![base, count]),
    };
    plan.recipes[access].kind = kind;
    plan.set_operands(access, &args);
    Some(())
}
