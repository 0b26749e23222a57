//! Turns a costly test of one byte into two shuffles, by trying it on all 256 values.
//!
//! Character classes come as constant tables, bit masks or long switches. Laid out as 16 rows of 16, a set has few
//! different rows. Each gets a bit: one table gives it for the byte's row, and another for the rows that have its column.

use super::formula::Formula;
use crate::host::Features;
use crate::ir::{BinOp, Emit, Int, IntPred, Op, Type};
use crate::plan::{Feature, Kind, Node, Plan, Region, Status};
use crate::vectorize::{
    Refusal,
    context::Context,
    policy::{scalable, spellings},
};
use itertools::Itertools;

/// What the shuffles take, in operations on a register of bytes.
const SET_COST: u32 = 7;

/// A condition that depends on one loaded byte and on constants alone.
struct Test {
    condition: Node,
    byte: Node,
    formula: Formula,
}

pub fn test_by_shuffles(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    if !cx.env.target.unit().features.intersects(Features::BYTE_SHUFFLE) {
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

impl Test {
    fn of(plan: &Plan, cx: &Context, condition: Node) -> Option<Self> {
        let is_byte = |node: Node| {
            matches!(plan[node].kind, Kind::Load(_)) && plan[node].ty == Type::I8 && plan[node].region == Region::BODY
        };
        let formula = Formula::new(plan, cx, &[condition], is_byte)?;
        Some(Self { condition, byte: *formula.variables.iter().exactly_one().ok()?, formula })
    }

    /// Scalable vectors have no such shuffles, and are worth more than a few operations.
    fn is_costly(&self, plan: &Plan, cx: &Context) -> bool {
        let cost = |&node: &Node| match plan[node].kind {
            Kind::Load(_) => SET_COST + 1,
            _ if plan.is_invariant(node) || scalable::is_wanted(cx) => 0,
            // These need their width. `narrow` will compute most of the rest in bytes.
            Kind::Op(Op::Binary(BinOp::Shl | BinOp::LShr)) if !plan.is_invariant(plan[node].args[1]) => {
                spellings::price(plan, cx, node, |value| plan[value].ty)
            }
            Kind::Op(Op::Cast(_)) => 0,
            _ => spellings::price(
                plan,
                cx,
                node,
                |value| if plan[value].ty == Type::BOOL { Type::BOOL } else { Type::I8 },
            ),
        };
        self.formula.steps.iter().map(cost).sum::<u32>() > SET_COST
    }

    /// Where the condition is poison, or reads outside a table, either answer will do.
    fn holds(&self, plan: &Plan, cx: &Context, byte: u8) -> bool {
        let known = self.formula.evaluate(plan, cx, [(self.byte, Int::new(8, byte))].into_iter().collect());
        known.get(&self.condition).is_some_and(Int::is_one)
    }
}
