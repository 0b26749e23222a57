//! Integer recipes that depend on a few variables and on constant tables alone, and so can be tried on every value.

use crate::ir::{BinOp, Emit, Int, IntPred, Intrinsic, Op, fold};
use crate::plan::{Kind, Node, Plan};
use crate::vectorize::context::Context;
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const MAX_RECIPES: usize = 200;

pub struct Formula {
    pub variables: Vec<Node>,
    /// Each after its operands.
    pub steps: Vec<Node>,
}

impl Formula {
    pub fn new(plan: &Plan, cx: &Context, roots: &[Node], is_variable: impl Fn(Node) -> bool) -> Option<Self> {
        let (mut seen, mut steps, mut variables) = (BTreeSet::new(), Vec::new(), Vec::new());
        let mut work: Vec<_> = roots.iter().map(|&root| (root, false)).collect();
        while let Some((node, is_ready)) = work.pop() {
            if is_ready {
                steps.push(node);
            } else if seen.insert(node) {
                (seen.len() <= MAX_RECIPES).then_some(())?;
                let operands = match plan[node].kind {
                    _ if is_table_element(plan, cx, node) => &plan[node].args[..1],
                    _ if is_variable(node) => {
                        variables.push(node);
                        continue;
                    }
                    Kind::Op(Op::Host(value)) => cx.env.function().facts[value].contents.as_ref().map(|_| &[][..])?,
                    Kind::Op(Op::Const(_) | Op::Poison) if plan[node].ty.is_int() => &[],
                    Kind::Op(Op::Index(_)) => &plan[node].args[..],
                    _ if is_integer_operation(plan, node) => &plan[node].args[..],
                    _ => return None,
                };
                work.push((node, true));
                work.extend(operands.iter().map(|&operand| (operand, false)));
            }
        }
        Some(Self { variables, steps })
    }

    /// The values of the steps, given those of the variables. A table's address counts as 0. What is poison, or is
    /// read outside a table, has none.
    pub fn evaluate(&self, plan: &Plan, cx: &Context, mut known: FxHashMap<Node, Int>) -> FxHashMap<Node, Int> {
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
                    let rest = cx.constant_table(plan, node)?.get(usize::try_from(arg(0)?.to_u64()?).ok()?..)?;
                    Some(Int::new(ty.bits(), UBig::from_le_bytes(rest.get(..ty.bytes() as usize)?)))
                }
            };
            if let Some(value) = value() {
                known.insert(node, value);
            }
        }
        known
    }
}

/// Whether the byte is one of these, which are in order, by a comparison for each run of them.
pub fn is_among(plan: &mut Plan, byte: Node, members: &[u8]) -> Node {
    members.chunk_by(|a, b| a + 1 == *b).fold(plan.truth(false), |found, run| {
        let place = plan.binary_imm(BinOp::Sub, byte, run[0]);
        let is_in_run = match run.len() {
            1 => plan.icmp_imm(IntPred::Eq, byte, run[0]),
            length => plan.icmp_imm(IntPred::Ule, place, length - 1),
        };
        plan.binary(BinOp::Or, found, is_in_run)
    })
}

fn is_table_element(plan: &Plan, cx: &Context, node: Node) -> bool {
    plan[node].ty.is_int() && cx.constant_table(plan, node).is_some()
}

/// Whether `fold::constant` fails on it only where the scalar loop could not use the result.
fn is_integer_operation(plan: &Plan, node: Node) -> bool {
    use Intrinsic::*;
    plan.op(node).is_some_and(|(op, args)| {
        let is_extreme = matches!(op, Op::Intrinsic(SMin | SMax | UMin | UMax | UAddSat | USubSat));
        (is_extreme || matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::Cast(_) | Op::Select))
            && args.iter().chain([&node]).all(|&value| plan[value].ty.is_int())
    })
}
