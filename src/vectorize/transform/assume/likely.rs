//! Gives an unknown the value that it most likely has: a stride is one element, and a record has few fields.

use super::{nests::last_iteration, unroll};
use crate::ir::{BinOp, CastOp, Emit, Function, Int, IntPred, Intrinsic, Op, Type, Value, fold};
use crate::plan::{Cause, Feature, Kind, Node, Plan, Region, Retry, Status};
use crate::vectorize::context::Context;
use crate::vectorize::{Reason, Refusal, transform::quotients::has_quotient};
use itertools::Itertools;

/// An inner loop is unrolled to at most this many copies.
const MAX_COPIES: i64 = 16;

/// The test comes before all that is computed from the value.
fn assume_value(plan: &mut Plan, unknown: Node, value: u32) {
    let likely = plan.int_like(unknown, value);
    plan.replace(unknown, likely);
    let holds = plan.icmp(IntPred::Eq, unknown, likely);
    let place = if plan[unknown].status == Status::Placed { plan.position(unknown) + 1 } else { 0 };
    plan.insert(Region::ENTRY, place, Kind::Require(Retry::Never), Type::VOID, &[holds]);
}

/// Assumes that the run-time factor in an address's step, in elements or in bytes, makes the accesses adjacent.
pub fn assume_unit_stride(plan: &mut Plan, access: Node) -> bool {
    let (address, size) = (plan.address(access), plan.accessed_type(access).bytes());

    // In a nest, a run-time step is the length of a row.
    if !plan.inputs(address).is_empty() || has_quotient(plan, address) || plan.regions.len() > 3 {
        return false;
    }
    let inductions =
        plan.expression(&[address]).into_iter().filter(|&node| plan[node].kind == Kind::Induction(Region::BODY));
    let steps = inductions.map(|induction| plan.step(induction)).collect_vec();
    let &[factor] = &plan.unknowns(&steps)[..] else { return false };
    if !matches!(plan[factor].kind, Kind::Op(Op::Host(_)) | Kind::Invariant(_)) || !plan[factor].ty.is_int() {
        return false;
    }
    // An index that is still to be widened counts elements.
    let (values, strides) =
        if plan[address].kind == Kind::Induction(Region::BODY) { ([1, size], [size; 2]) } else { ([1; 2], [1, size]) };
    let mut is_adjacent = |value: u32, step: Node| {
        let value = plan.int_like(factor, value);
        let step = plan.with(step, factor, value);
        plan.small(step).is_some_and(|step| strides.map(u64::from).contains(&step.unsigned_abs()))
    };
    let Some(value) = values.into_iter().find(|&value| steps.iter().all(|&step| is_adjacent(value, step))) else {
        return false;
    };
    assume_value(plan, factor, value);
    plan.guessed_stride = plan.guessed_stride.max(Some(value));
    plan.features.extend((value > 1 || plan[factor].status == Status::Placed).then_some(Feature::LikelyValue));
    true
}

/// In a version of a nest, unrolls an inner loop over the fields of a record. Returns whether it did.
pub fn assume_count(plan: &mut Plan, cx: &Context) -> bool {
    let Some(fields) = cx.fields else { return false };
    for owner in unroll::innermost_loops(plan) {
        let Kind::Loop(region) = plan[owner].kind else { continue };
        let is_counted = plan.conjuncts(plan.goes_on(region), true).len() == 1;
        let Some((last, stops)) =
            last_iteration(plan, region).filter(|&(last, _)| is_counted && plan.is_invariant(last))
        else {
            continue;
        };
        if plan.record_size.is_none() {
            let Some(size) = record_size(plan, cx.env.function(), owner, last) else { continue };
            assume_fields(plan, cx, size, fields);
            return true;
        }
        // The count of a loop between two pointers is a constant only to LLVM.
        let is_open = plan.unknowns(&[last]).into_iter().any(|unknown| plan[unknown].ty.is_int());
        let copies = plan.small(last).map_or(fields.into(), |last| last.saturating_add(1));
        if !is_open && (1..=MAX_COPIES).contains(&copies) {
            let is_right = plan.icmp_imm(IntPred::Eq, last, copies - 1);
            plan.require(is_right, Retry::Never);
            let goes_on = plan.not(stops);
            plan.insert_before(owner, Kind::Guard(Cause::Panic), Type::VOID, &[goes_on]);
            unroll::unroll(plan, owner, copies as u32, unroll::End::Counted);
            return true;
        }
    }
    false
}

/// In a version of a single loop, assumes how far back it reads what it has stored, as a filter on pixels of any size
/// does. Returns whether it did.
pub fn assume_distance(plan: &mut Plan, cx: &Context) -> bool {
    let Some(fields) = cx.fields.filter(|_| plan.regions.len() == 3 && plan.record_size.is_none()) else {
        return false;
    };
    let [loads, stores] =
        [false, true].map(|writes| plan.find(|kind| kind.access().is_some() && kind.writes() == writes));
    let function = cx.env.function();
    let assumed = loads.into_iter().cartesian_product(stores).find_map(|(load, store)| {
        let ([from], [to, value]) = (plan.args(load), plan.args(store));
        (plan[from].kind == Kind::Induction(Region::BODY) && value != load && plan.slice(&[value]).contains(&load))
            .then_some(())?;
        let hosts = plan.unknowns(&[from, to]).into_iter().filter(|&unknown| plan[unknown].ty.is_int());
        let sources = hosts.filter_map(|unknown| {
            if let Kind::Op(Op::Host(value)) = plan[unknown].kind { Some(source(function, value)) } else { None }
        });
        sources.unique().collect_vec().into_iter().find_map(|size| {
            let mut trial = plan.clone();
            assume_fields(&mut trial, cx, size, fields);
            let is_settled = cx.difference(&trial, trial.address(store), trial.address(load)).is_some();
            (is_settled && cx.difference(plan, to, from).is_none()).then_some(trial)
        })
    });
    assumed.map(|assumed| *plan = assumed).is_some()
}

/// Gives `size` the version's value, and with it all that the host has computed from that.
fn assume_fields(plan: &mut Plan, cx: &Context, size: Value, fields: u32) {
    let function = cx.env.function();
    let of_size = Int::new(function[size].ty.bits(), fields);
    plan.rewrite(|plan, node| {
        let Kind::Op(Op::Host(value)) = plan[node].kind else { return None };
        let known = (source(function, value) == size).then(|| evaluate(function, value, &of_size))??;
        Some(plan.emit(Op::Const(known), plan[node].ty, &[]))
    });
    let unknown = plan.emit(Op::Host(size), function[size].ty, &[]);
    assume_value(plan, unknown, fields);
    plan.features.insert(Feature::LikelyValue);
    plan.record_size = Some(size);
}

/// A version in which an inner loop is left would be no better than the plan for all counts.
pub fn require_version(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let is_nest = !plan.find(|kind| matches!(kind, Kind::Loop(_))).is_empty();
    if cx.fields.is_some() && (is_nest || plan.record_size.is_none()) {
        Err(Reason::InnerIsBetter.into())
    } else {
        Ok(())
    }
}

/// The one unknown in an inner loop's count, if the outer loop moves through memory by it too.
fn record_size(plan: &Plan, function: &Function, owner: Node, last: Node) -> Option<Value> {
    let only_source = |node: Node| {
        let numbers = plan.unknowns(&[node]).into_iter().filter(|&unknown| plan[unknown].ty.is_int());
        let sources = numbers.map(|unknown| {
            if let Kind::Op(Op::Host(value)) = plan[unknown].kind { Some(source(function, value)) } else { None }
        });
        sources.dedup().exactly_one().ok()?
    };
    let size = only_source(last).filter(|&size| function[size].ty.bits() >= 8)?;
    let accesses = plan[plan[owner].kind.region()?].nodes.iter().filter(|&&node| plan[node].kind.access().is_some());
    let moves_by_it = |node: Node| match plan[node].kind {
        Kind::Induction(Region::BODY) => only_source(plan.step(node)) == Some(size),
        // As `*out++` does, which goes on from where the inner loop left it.
        Kind::Phi => plan[node].region == Region::BODY && plan.inputs(plan.next(node)).contains(&owner),
        _ => false,
    };
    plan.expression(&accesses.map(|&node| plan.address(node)).collect_vec())
        .into_iter()
        .any(moves_by_it)
        .then_some(size)
}

/// What a value of the host is a multiple or an extension of. LLVM has moved such arithmetic out of the loops.
fn source(function: &Function, value: Value) -> Value {
    use {BinOp::*, CastOp::*, Intrinsic::*};
    let data = &function[value];
    let is_scaled =
        matches!(data.op, Op::Cast(ZExt | SExt) | Op::Binary(Mul | Shl) | Op::Freeze | Op::Intrinsic(UMax | SMax));
    match data.args[..] {
        [zero, own]
            if data.op == Op::Binary(Sub)
                && function.constant(zero).is_some_and(Int::is_zero)
                && function.constant(own).is_none() =>
        {
            source(function, own)
        }
        [own, ref rest @ ..]
            if is_scaled
                && function.constant(own).is_none()
                && rest.iter().all(|&arg| function.constant(arg).is_some()) =>
        {
            source(function, own)
        }
        _ => value,
    }
}

/// The value, given that of its source.
fn evaluate(function: &Function, value: Value, of_source: &Int) -> Option<Int> {
    if source(function, value) == value {
        return Some(function.constant(value).unwrap_or(of_source).clone());
    }
    let args: Vec<_> =
        function[value].args.iter().map(|&arg| evaluate(function, arg, of_source)).collect::<Option<_>>()?;
    fold::constant(&function[value].op, function[value].ty, &args.iter().collect_vec())
}
