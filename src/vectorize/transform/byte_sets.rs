//! Turns a costly test of one byte into two shuffles, by trying it on all 256 values.
//!
//! Character classes come as constant tables, bit masks or long switches. Laid out as 16 rows of 16, a set has few
//! different rows. Each gets a bit: one table gives it for the byte's row, and another for the rows that have its column.

use crate::host::Features;
use crate::ir::{BinOp, Emit, Int, IntPred, Op, Type, fold};
use crate::plan::{Feature, Kind, Node, Plan, Region, Status};
use crate::vectorize::{Refusal, context::Context, scalable};
use dashu_int::UBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// What the shuffles take, in operations on a register of bytes.
const SET_COST: u32 = 7;
const MAX_RECIPES: usize = 200;

/// A condition that depends on one loaded byte and on constants alone.
struct Test {
    condition: Node,
    byte: Node,
    /// Each after its operands.
    steps: Vec<Node>,
}

pub fn test_by_shuffles(plan: &mut Plan, cx: &mut Context) -> Result<(), Refusal> {
    if !cx.around.target.unit().features.intersects(Features::BYTE_SHUFFLE) {
        return Ok(());
    }
    let used = plan[Region::BODY].nodes.iter().flat_map(|&node| plan[node].args.clone()).collect_vec();
    // Users come after their operands, so the largest tests are tried first.
    for condition in plan.expression(&used).into_iter().rev() {
        let is_open = plan[condition].status != Status::Erased && plan[condition].region == Region::BODY;
        if is_open && plan[condition].ty == Type::BOOL && replace(plan, cx, condition).is_some() {
            plan.sweep();
        }
    }
    Ok(())
}

fn replace(plan: &mut Plan, cx: &Context, condition: Node) -> Option<()> {
    let test = Test::of(plan, cx, condition).filter(|test| test.is_costly(plan, cx))?;
    let members = (0..=u8::MAX).map(|value| test.holds(plan, cx, value)).collect_vec();
    let (tables, pred) = [(true, IntPred::Ne), (false, IntPred::Eq)]
        .into_iter()
        .find_map(|(wanted, pred)| Some((nibble_tables(&members, wanted)?, pred)))?;
    plan.origin = plan[condition].origin;
    let nibbles = [plan.binary_imm(BinOp::LShr, test.byte, 4), plan.binary_imm(BinOp::And, test.byte, 15)];
    let place = plan.position(test.byte) + 1;
    let [row, column] =
        [0, 1].map(|i| plan.insert(Region::BODY, place, Kind::Pick(tables[i]), Type::I8, &[nibbles[i]]));
    let common = plan.binary(BinOp::And, row, column);
    let is_member = plan.icmp_imm(pred, common, 0);
    plan.replace(condition, is_member);
    plan.features.insert(Feature::Table);
    Some(())
}

/// For the high and the low half of a byte, entries that share a bit just if its flag is `wanted`.
fn nibble_tables(flags: &[bool], wanted: bool) -> Option<[[u8; 16]; 2]> {
    let kinds = flags.chunks(16).filter(|row| row.contains(&wanted)).unique().collect_vec();
    (kinds.len() <= 8).then_some(())?;
    let bits = |has: &dyn Fn(&[bool]) -> bool| (0..).zip(&kinds).map(|(bit, row)| u8::from(has(row)) << bit).sum();
    let rows = std::array::from_fn(|high| bits(&|row| row == &flags[16 * high..][..16]));
    Some([rows, std::array::from_fn(|low| bits(&|row| row[low] == wanted))])
}

/// The constant table that a load reads from.
fn table<'a>(plan: &Plan, cx: &Context<'a, '_>, load: Node) -> Option<&'a [u8]> {
    matches!(plan[load].kind, Kind::Load(_)).then_some(())?;
    cx.around.function().facts[cx.base(plan, plan[load].args[0])?].contents.as_deref()
}

impl Test {
    fn of(plan: &Plan, cx: &Context, condition: Node) -> Option<Self> {
        let (mut seen, mut steps, mut bytes) = (BTreeSet::new(), Vec::new(), Vec::new());
        let mut work = vec![(condition, false)];
        while let Some((node, is_ready)) = work.pop() {
            if is_ready {
                steps.push(node);
            } else if seen.insert(node) {
                (seen.len() <= MAX_RECIPES).then_some(())?;
                let operands = match plan[node].kind {
                    Kind::Load(_) if table(plan, cx, node).is_some() && plan[node].ty.is_int() => &plan[node].args[..1],
                    Kind::Load(_) if plan[node].ty == Type::I8 && plan[node].region == Region::BODY => {
                        bytes.push(node);
                        continue;
                    }
                    Kind::Op(Op::Host(value)) => {
                        cx.around.function().facts[value].contents.as_ref().map(|_| &[][..])?
                    }
                    Kind::Op(Op::Const(_) | Op::Poison) if plan[node].ty.is_int() => &[],
                    Kind::Op(Op::Index(_)) => &plan[node].args[..],
                    _ if is_integer_operation(plan, node) => &plan[node].args[..],
                    _ => return None,
                };
                work.push((node, true));
                work.extend(operands.iter().map(|&operand| (operand, false)));
            }
        }
        Some(Self { condition, byte: bytes.into_iter().exactly_one().ok()?, steps })
    }

    /// Scalable vectors have no such shuffles, and are worth more than a few operations.
    fn is_costly(&self, plan: &Plan, cx: &Context) -> bool {
        let cost = |&node: &Node| match plan[node].kind {
            Kind::Load(_) => SET_COST + 1,
            _ if plan.is_invariant(node) || scalable::is_wanted(cx) => 0,
            Kind::Op(Op::Binary(BinOp::Shl | BinOp::LShr)) if !plan.is_invariant(plan[node].args[1]) => SET_COST,
            _ => 1,
        };
        self.steps.iter().map(cost).sum::<u32>() > SET_COST
    }

    /// A table's address counts as 0. Where the condition is poison, or reads outside a table, either answer will do.
    fn holds(&self, plan: &Plan, cx: &Context, byte: u8) -> bool {
        let mut known = FxHashMap::from_iter([(self.byte, Int::new(8, byte))]);
        for &node in &self.steps {
            let (args, ty) = (&plan[node].args, plan[node].ty);
            let arg = |index: usize| known.get(&args[index]);
            let value = || match plan.op(node).map(|(op, _)| op) {
                Some(Op::Const(int)) => Some(int.clone()),
                Some(Op::Host(_)) => Some(Int::new(ty.bits(), 0)),
                Some(Op::Index(scale)) => Some(arg(0)?.add(&arg(1)?.mul(&Int::new(ty.bits(), *scale)))),
                Some(Op::Select) => arg(if arg(0)?.is_one() { 1 } else { 2 }).cloned(),
                Some(op) => fold::constant(op, ty, &(0..args.len()).map(arg).collect::<Option<Vec<_>>>()?),
                None => {
                    let rest = table(plan, cx, node)?.get(usize::try_from(arg(0)?.to_u64()?).ok()?..)?;
                    Some(Int::new(ty.bits(), UBig::from_le_bytes(rest.get(..ty.bytes() as usize)?)))
                }
            };
            if let Some(value) = value() {
                known.insert(node, value);
            }
        }
        known.get(&self.condition).is_some_and(Int::is_one)
    }
}

/// Whether `fold::constant` fails on it only where the scalar loop could not use the result.
fn is_integer_operation(plan: &Plan, node: Node) -> bool {
    plan.op(node).is_some_and(|(op, args)| {
        matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::Cast(_) | Op::Select)
            && args.iter().chain([&node]).all(|&value| plan[value].ty.is_int())
    })
}
