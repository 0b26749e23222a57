//! Makes one iteration of the few after which a loop repeats itself, such as the eight that fill a byte. Every test of the
//! phase then has a constant answer, and what moves once in a period is an induction.

use super::linear::assume_no_wrap;
use crate::ir::{BinOp, Emit, IntPred, Op, Sign, Type};
use crate::plan::{Cause, Feature, Kind, Mapping, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use itertools::Itertools;

const MAX_PERIOD: u32 = 8;
/// Bits are left to `bitmaps`, which needs no copies.
const MAX_DIVISOR: u32 = 4;
const MAX_COPIED_RECIPES: usize = 600;

/// The quotient or the remainder of an induction by a constant.
#[derive(Clone, Copy)]
struct Division {
    dividend: Node,
    divisor: u32,
    step: u32,
    /// The bits of the remainder that are kept; `None` for the quotient.
    kept: Option<u32>,
}

impl Division {
    fn of(plan: &Plan, node: Node) -> Option<Self> {
        let (&Op::Binary(op), &[dividend, constant]) = plan.op(node)? else { return None };
        (plan[dividend].kind == Kind::Induction(Region::BODY)).then_some(())?;
        let [step, constant] =
            [plan.step(dividend), constant].map(|value| u8::try_from(plan.small(value)?).ok().map(u32::from));
        let (divisor, kept) = match (op, constant?) {
            (BinOp::And, mask) => ((mask + 1).next_power_of_two(), Some(mask)),
            (BinOp::URem, divisor) => (divisor, Some(u32::MAX)),
            (BinOp::LShr, shift @ ..8) => (1 << shift, None),
            (BinOp::UDiv, divisor) => (divisor, None),
            _ => return None,
        };
        Some(Self { dividend, divisor, step: step?, kept }).filter(|_| divisor > 1)
    }

    fn period(self) -> Option<u32> {
        (1..=MAX_PERIOD).find(|period| (period * self.step).is_multiple_of(self.divisor))
    }
}

/// The first value of a phi that goes round by itself from a constant, and after how many steps it is back.
fn orbit(plan: &mut Plan, cx: &Context, phi: Node) -> Option<(Node, u32)> {
    (plan[phi].kind == Kind::Phi && plan[phi].ty.is_int() && plan.inputs(plan.next(phi)) == [phi]).then_some(())?;
    let first = cx.on_first_entry(plan, plan.start(phi));
    let mut value = first;
    for steps in 1..=MAX_PERIOD {
        plan.as_constant(value)?;
        value = plan.with(plan.next(phi), phi, value);
        if value == first {
            return Some((first, steps));
        }
    }
    None
}

/// The period of a store that is at no induction, and that the phase decides or places.
fn period_of(plan: &mut Plan, cx: &Context, store: Node) -> Option<u32> {
    let [address, _, mask] = plan.args(store);
    (!plan.is_invariant(address) && plan[address].kind != Kind::Induction(Region::BODY)).then_some(())?;
    let quotient =
        |node| Division::of(plan, node).filter(|division| division.kept.is_none() && division.divisor <= MAX_DIVISOR);
    let placed = plan.expression(&[address]).into_iter().find_map(|node| quotient(node)?.period());
    let tests = plan.expression(&[mask]).into_iter().filter(|&node| plan[node].ty == Type::BOOL).collect_vec();
    let decided = || {
        tests.into_iter().find_map(|test| {
            plan.expression(&[test]).into_iter().find_map(|phase| {
                let remainder = Division::of(plan, phase).filter(|division| division.kept.is_some());
                let period = remainder.and_then(Division::period).or_else(|| Some(orbit(plan, cx, phase)?.1))?;
                let zero = plan.int_like(phase, 0);
                let answer = plan.with(test, phase, zero);
                plan.as_constant(answer).map(|_| period)
            })
        })
    };
    placed.or_else(decided).filter(|&period| period > 1)
}

/// Needs a body with no inner loop, whose guards are not capped yet. Returns whether it unrolled it.
pub fn unroll_period(plan: &mut Plan, cx: &Context) -> bool {
    if plan.period > 1 || !plan.find(|kind| kind.region().is_some()).is_empty() {
        return false;
    }
    let stores = plan.find(|kind| matches!(kind, Kind::Store(_)));
    let period = stores.into_iter().find_map(|store| period_of(plan, cx, store));
    let size = plan.slice(&plan[Region::BODY].nodes).len();
    period
        .filter(|&period| period as usize * size <= MAX_COPIED_RECIPES)
        .map(|period| unroll(plan, cx, period))
        .is_some()
}

fn unroll(plan: &mut Plan, cx: &Context, period: u32) {
    let (body, phis) = (plan[Region::BODY].nodes.clone(), plan.phis());
    let used = plan.slice(&plan.placed());
    for cap in plan[Region::ENTRY]
        .nodes
        .clone()
        .into_iter()
        .filter(|&node| matches!(plan[node].kind, Kind::Cap(_)))
        .collect_vec()
    {
        let count = plan.binary_imm(BinOp::UDiv, plan.allowed(cap), period);
        plan.set_operand(cap, 0, count);
    }
    let divisions = used.iter().filter_map(|&node| Some((node, settle(plan, cx, node, period)?))).collect_vec();
    let mut carried = phis.clone();
    for phi in &mut carried {
        if let Some((first, _)) = orbit(plan, cx, *phi).filter(|&(_, steps)| period.is_multiple_of(steps)) {
            let is_first = plan.icmp(IntPred::Eq, plan.start(*phi), first);
            plan.require(is_first, Retry::Never);
            *phi = first;
        }
    }
    let firsts = carried.clone();

    let mut mapping = Mapping::default();
    for copy in 0..period {
        mapping = phis.iter().copied().zip(carried).collect();
        let count = plan.int(Type::I32, copy);
        for induction in
            used.iter().copied().filter(|&node| plan[node].kind == Kind::Induction(Region::BODY)).collect_vec()
        {
            let [start, step] = plan.args(induction);
            let (start, step) = (plan.stepped(start, step, count), plan.binary_imm(BinOp::Mul, step, period));
            mapping.insert(induction, plan.induction(Region::BODY, start, step));
        }
        mapping.extend(
            divisions.iter().map(|&(node, (division, phase))| {
                (node, in_copy(plan, division, phase + copy * division.step, period))
            }),
        );
        for &node in body.iter().filter(|node| !phis.contains(node)) {
            let args = plan[node].args.clone().into_iter().map(|arg| plan.substitute(arg, &mut mapping)).collect_vec();
            let is_early_latch = plan[node].kind == Kind::Guard(Cause::Latch) && copy + 1 < period;
            let kind = if is_early_latch { Kind::Guard(Cause::Exit) } else { plan[node].kind.clone() };
            if !kind.writes() || !plan.is_zero(args[2]) {
                mapping.insert(node, plan.append_like(node, Region::BODY, kind, &args));
            }
        }
        carried = phis.iter().map(|&phi| plan.substitute(plan.next(phi), &mut mapping)).collect();
    }

    let done = plan.float(Kind::Done, plan.count_type(), &[]);
    let mut after = Mapping::from_iter([(done, plan.binary_imm(BinOp::Mul, done, period))]);
    for last in used.into_iter().filter(|&node| plan[node].kind == Kind::Last).collect_vec() {
        let value = plan.substitute(plan.operand(last), &mut mapping);
        after.insert(last, plan.float(Kind::Last, plan[last].ty, &[value]));
    }
    for (&phi, next, first) in itertools::izip!(&phis, carried, firsts) {
        plan.set_operand(phi, 1, next);
        after.insert(phi, first);
    }
    body.into_iter().filter(|node| !phis.contains(node)).for_each(|node| plan.erase(node));
    plan.substitute_all(after);
    plan.period = period;
    plan.features.insert(Feature::Period);
}

/// Requires the dividend to start with the remainder that it first has, and gives that.
fn settle(plan: &mut Plan, cx: &Context, node: Node, period: u32) -> Option<(Division, u32)> {
    let division =
        Division::of(plan, node).filter(|division| division.period().is_some_and(|own| period.is_multiple_of(own)))?;
    let (start, bits) = (plan.start(division.dividend), plan[node].ty.bits());
    let may_wrap = division.kept.is_some() && division.divisor.is_power_of_two();
    (bits >= if may_wrap { 8 } else { 32 }).then_some(())?;
    let rest = plan.binary_imm(BinOp::URem, start, division.divisor);
    let first = cx.on_first_entry(plan, rest);
    let phase = plan.as_constant(first)?.to_u64()?;
    let is_first = plan.icmp(IntPred::Eq, rest, first);
    plan.require(is_first, Retry::Never);
    if !may_wrap {
        // The last copy is nearly a period ahead.
        assume_no_wrap(plan, start, (2 * period * division.step).into(), Sign::Unsigned);
        let room = plan.not(start);
        let has_room = plan.icmp_imm(IntPred::Uge, room, 2 * period * division.step);
        plan.require(has_room, Retry::Never);
    }
    Some((division, phase as u32))
}

/// `place` is how far the copy's dividend is past the multiple of the divisor that the period starts from.
fn in_copy(plan: &mut Plan, division: Division, place: u32, period: u32) -> Node {
    let Division { dividend, divisor, step, kept } = division;
    if let Some(kept) = kept {
        return plan.int_like(dividend, (place % divisor) & kept);
    }
    let first = plan.binary_imm(BinOp::UDiv, plan.start(dividend), divisor);
    let (first, step) =
        (plan.binary_imm(BinOp::Add, first, place / divisor), plan.int_like(dividend, period * step / divisor));
    plan.induction(Region::BODY, first, step)
}
