//! Puts a plan's values to scalar evolution, for their distances, steps and ranges.

use super::context::Context;
use crate::analysis::scev::{Expr, MAX_SIZE, Scev};
use crate::ir::{BinOp, Int, Op, Sign};
use crate::plan::{Kind, Node, Plan};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How far a range is traced back through operands.
const RANGE_DEPTH: u32 = 8;

/// The least and the greatest value.
pub type Range = (i128, i128);

type Known = FxHashMap<Node, Expr>;

/// The recipe applied to these stand-ins for its operands, if it is an operation on integers or pointers.
fn apply(
    scev: &mut Scev,
    plan: &Plan,
    node: Node,
    mut operand: impl FnMut(&mut Scev, Node) -> Option<Expr>,
) -> Option<Expr> {
    let (op, args) = plan.op(node)?;
    args.iter().chain([&node]).all(|&value| plan[value].ty.is_int() || plan[value].ty.is_ptr()).then_some(())?;
    let args: Vec<_> = args.iter().map(|&arg| operand(scev, arg)).collect::<Option<_>>()?;
    let e = if let Op::Host(value) = op { scev.expr(*value) } else { scev.operation(op, plan[node].ty.bits(), &args)? };
    (scev.size(e) <= MAX_SIZE).then_some(e)
}

/// Taking the operands' ranges alone keeps a product of sums from being multiplied out.
fn summary(scev: &mut Scev, plan: &Plan, node: Node, depth: u32, known: &mut Known) -> Expr {
    if let Some(&e) = known.get(&node) {
        return e;
    }
    let traced = apply(scev, plan, node, |scev, arg| Some(summary(scev, plan, arg, depth.checked_sub(1)?, known)));
    let Some(traced) = traced else { return *known.entry(node).or_insert_with(|| scev.symbol(plan[node].ty.bits())) };
    let e = scev.summary(traced);
    known.insert(node, e);
    e
}

/// `node` in terms of the variable that is `known`. What is not among its `dependents` is a symbol.
fn function_of(
    scev: &mut Scev,
    plan: &Plan,
    node: Node,
    dependents: &BTreeSet<Node>,
    known: &mut Known,
) -> Option<Expr> {
    if let Some(&e) = known.get(&node) {
        return Some(e);
    }
    // Whether such a shift is poison would hang on the variable.
    let is_partial = matches!(plan.op(node), Some((Op::Binary(BinOp::Shl | BinOp::LShr | BinOp::AShr), [_, by])) if dependents.contains(by));
    let e = if dependents.contains(&node) || plan.small(node).is_some() {
        apply(scev, plan, node, |scev, arg| function_of(scev, plan, arg, dependents, known)).filter(|_| !is_partial)?
    } else {
        scev.symbol(plan[node].ty.bits())
    };
    known.insert(node, e);
    Some(e)
}

impl Context<'_, '_> {
    /// Invariants as expressions that hold in the scalar loop's header.
    pub fn expressions<const N: usize>(&self, plan: &Plan, nodes: [Node; N]) -> [Expr; N] {
        let (mut scev, mut known) = (self.env.scev(), Known::default());
        nodes.map(|node| self.expression(&mut scev, plan, node, &mut known))
    }

    fn expression(&self, scev: &mut Scev, plan: &Plan, node: Node, known: &mut Known) -> Expr {
        if let Some(&e) = known.get(&node) {
            return e;
        }
        let e = match plan[node].kind {
            Kind::State(index) => Some(scev.expr(self.scalar.phis[index as usize])),
            _ => apply(scev, plan, node, |scev, arg| Some(self.expression(scev, plan, arg, known))),
        };
        *known.entry(node).or_insert_with(|| e.unwrap_or_else(|| scev.symbol(plan[node].ty.bits())))
    }

    /// `a - b`, if it is a constant. Both are invariants, or inductions with the same steps.
    pub fn difference(&self, plan: &Plan, a: Node, b: Node) -> Option<i64> {
        if a == b {
            return Some(0);
        }
        (plan[a].ty == plan[b].ty).then_some(())?;
        if let Kind::Induction(_) = plan[a].kind {
            (plan[a].kind == plan[b].kind && self.difference(plan, plan.step(a), plan.step(b))? == 0).then_some(())?;
            return self.difference(plan, plan.start(a), plan.start(b));
        }
        (plan.is_invariant(a) && plan.is_invariant(b)).then_some(())?;
        let ([a, b], mut scev) = (self.expressions(plan, [a, b]), self.env.scev());
        let difference = scev.sub(a, b);
        scev.as_constant(difference)?.to_i64()
    }

    /// Whether two addresses, given for the fast path's first iteration, start apart and get ever further from each other.
    pub fn move_apart(&self, plan: &Plan, a: Node, b: Node) -> bool {
        let ([a, b], mut scev) = (self.expressions(plan, [a, b]), self.env.scev());
        let gap = scev.sub(a, b);
        let sign = |scev: &Scev, e: Expr| Some(scev.as_constant(e)?.to_i64()?.signum());
        let signs =
            scev.affine_in(gap, self.scalar.id).and_then(|(start, step)| sign(&scev, start).zip(sign(&scev, step)));
        signs.is_some_and(|(start, step)| start * step > 0)
    }

    /// The constant `c` for which `node` is `c * variable` plus something that does not depend on the variable.
    pub fn coefficient(&self, plan: &Plan, node: Node, variable: Node) -> Option<Int> {
        let mut scev = self.env.scev();
        let symbol = scev.symbol(plan[variable].ty.bits());
        let whole = function_of(
            &mut scev,
            plan,
            node,
            &plan.dependents(variable),
            &mut Known::from_iter([(variable, symbol)]),
        )?;
        (scev.bits(whole) <= scev.bits(symbol)).then_some(())?;
        let unit = scev.resize(symbol, plan[node].ty.bits(), Sign::Unsigned);
        let (factor, rest) = scev.divide(whole, unit);
        scev.as_constant(factor).filter(|_| !scev.mentions(rest, symbol))
    }

    /// The values that an integer of up to 64 bits can have in any lane, unless it is poison.
    pub fn range(&self, plan: &Plan, node: Node, sign: Sign) -> Range {
        let (mut scev, bits) = (self.env.scev(), plan[node].ty.bits());
        if bits > 64 {
            return whole_range(bits, sign);
        }
        let e = summary(&mut scev, plan, node, RANGE_DEPTH, &mut Known::default());
        let (low, high) = scev.range(e, sign);
        (clamped(&low, sign), clamped(&high, sign))
    }
}

fn clamped(int: &Int, sign: Sign) -> i128 {
    int.value(sign).clamp(IBig::from(i128::MIN), IBig::from(i128::MAX)).try_into().expect("it has been clamped")
}

pub fn whole_range(bits: u32, sign: Sign) -> Range {
    (clamped(&Int::min_value(bits, sign), sign), clamped(&Int::max_value(bits, sign), sign))
}

pub fn contains(outer: Range, inner: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}
