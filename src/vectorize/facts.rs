//! What scalar evolution and the host's function say about a plan's values.

use super::context::Context;
use crate::analysis::scev::Expr;
use crate::host::Footprint;
use crate::ir::{BinOp, CastOp, Emit, Int, Intrinsic, Marker, Op, Sign, Value};
use crate::plan::{Kind, Mapping, Node, Plan};
use dashu_int::IBig;

/// How far a range is traced back through operands.
const RANGE_DEPTH: u32 = 8;

/// The least and the greatest value.
pub type Range = (i128, i128);

impl<'a> Context<'a, '_> {
    /// The constant table that a recipe loads from.
    pub fn constant_table(&self, plan: &Plan, load: Node) -> Option<&'a [u8]> {
        matches!(plan[load].kind, Kind::Load(_)).then_some(())?;
        self.around.function().facts[self.base(plan, plan[load].args[0])?].contents.as_deref()
    }

    /// An invariant as it is when the fast path is first entered, as far as the scalar loop starts from constants.
    pub fn on_first_entry(&self, plan: &mut Plan, node: Node) -> Node {
        let (function, mut mapping) = (self.around.function(), Mapping::default());
        for state in plan.expression(&[node]) {
            if let Kind::State(index) = plan[state].kind
                && let Some(start) = function.incoming_from(self.scalar.phis[index as usize], self.scalar.preheader)
                && let Some(int) = function.constant(start)
            {
                mapping.insert(state, plan.emit(Op::Const(int.clone()), plan[state].ty, &[]));
            }
        }
        plan.substitute(node, &mut mapping)
    }

    /// An invariant as an expression that holds in the scalar loop's header.
    pub fn expr(&mut self, plan: &Plan, node: Node, known: &mut rustc_hash::FxHashMap<Node, Expr>) -> Expr {
        if let Some(&expr) = known.get(&node) {
            return expr;
        }
        let bits = plan[node].ty.bits();
        let is_number = |&arg: &Node| !plan[arg].ty.is_float();
        let operands = plan.op(node).map_or(&[][..], |(_, args)| args).iter().copied().filter(is_number);
        let args: Vec<_> = operands.map(|arg| self.expr(plan, arg, known)).collect();
        let scev = &mut self.around.scev;
        let expr = match (&plan[node].kind, &args[..]) {
            (&Kind::State(index), _) => scev.expr(self.scalar.phis[index as usize]),
            (&Kind::Op(Op::Host(value)), _) => scev.expr(value),
            (Kind::Op(Op::Const(int)), _) => scev.constant(int.clone()),
            (Kind::Op(Op::Binary(BinOp::Add)), &[a, b]) => scev.add(a, b),
            (Kind::Op(Op::Binary(BinOp::Sub)), &[a, b]) => scev.sub(a, b),
            (Kind::Op(Op::Binary(BinOp::Mul)), &[a, b]) => scev.mul(a, b),
            (Kind::Op(Op::Binary(BinOp::Xor)), &[a, ones]) if plan.is_true(plan[node].args[1]) => scev.sub(ones, a),
            (Kind::Op(Op::Binary(BinOp::Shl)), &[a, b]) => {
                let factor =
                    scev.as_constant(b).and_then(|by| crate::ir::fold::binary(BinOp::Shl, &Int::new(bits, 1), &by));
                let factor = factor.map(|factor| scev.constant(factor));
                factor.map(|factor| scev.mul(a, factor)).unwrap_or_else(|| scev.symbol(bits))
            }
            (Kind::Op(Op::Index(scale)), &[base, index]) => {
                let scale = scev.constant(Int::new(bits, *scale));
                let offset = scev.mul(index, scale);
                scev.add(base, offset)
            }
            (Kind::Op(Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt)), &[a]) => {
                scev.resize(a, bits, Sign::Unsigned)
            }
            (Kind::Op(Op::Cast(CastOp::SExt)), &[a]) => scev.resize(a, bits, Sign::Signed),
            _ => scev.symbol(bits),
        };
        known.insert(node, expr);
        expr
    }

    /// `a - b`, if it is a constant. Both are invariants, or inductions with the same steps.
    pub fn difference(&mut self, plan: &Plan, a: Node, b: Node) -> Option<i64> {
        if a == b {
            return Some(0);
        }
        if plan[a].ty != plan[b].ty {
            return None;
        }
        if let Kind::Induction(_) = plan[a].kind {
            (plan[a].kind == plan[b].kind).then_some(())?;
            let ([start_a, step_a], [start_b, step_b]) = (plan.args(a), plan.args(b));
            return (self.difference(plan, step_a, step_b)? == 0).then(|| self.difference(plan, start_a, start_b))?;
        }
        (plan.is_invariant(a) && plan.is_invariant(b)).then_some(())?;
        let known = &mut Default::default();
        let (a, b) = (self.expr(plan, a, known), self.expr(plan, b, known));
        let difference = self.around.scev.sub(a, b);
        self.around.scev.as_constant(difference)?.to_i64()
    }

    /// The values that an integer of up to 64 bits can have in any lane, unless it is poison.
    pub fn range(&mut self, plan: &Plan, node: Node, sign: Sign) -> Range {
        self.range_within(plan, node, sign, RANGE_DEPTH)
    }

    fn range_within(&mut self, plan: &Plan, node: Node, sign: Sign, depth: u32) -> Range {
        let bits = plan[node].ty.bits();
        let whole = whole_range(bits, sign);
        let traced = (depth > 0 && bits <= 64).then(|| self.trace_range(plan, node, sign, depth - 1)).flatten();
        traced.filter(|&range| contains(whole, range)).unwrap_or(whole)
    }

    /// The range if nothing wraps.
    fn trace_range(&mut self, plan: &Plan, node: Node, sign: Sign, depth: u32) -> Option<Range> {
        use {BinOp::*, Sign::*};
        let (op, args) = plan.op(node)?;
        let number = |int: &Int| i128::try_from(int.value(sign)).ok();
        if let Op::Host(value) = op {
            let expr = self.around.scev.expr(*value);
            let (low, high) = self.around.scev.range(expr, sign);
            return number(&low).zip(number(&high));
        }
        args.iter().all(|&arg| plan[arg].ty.bits() <= 64).then_some(())?;
        let mut of = |index: usize, sign| self.range_within(plan, args[index], sign, depth);
        let amount = || plan.as_constant(args[1])?.to_u64().filter(|&amount| amount < 64);
        let pair = |(a, b): Range, (c, d): Range, f: fn(i128, i128) -> i128| (f(a, c), f(b, d));
        Some(match op {
            Op::Const(int) => (number(int)?, number(int)?),
            Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) => of(0, cast.extension()?),
            Op::Cast(CastOp::Trunc) => of(0, sign),
            Op::Binary(Add) => {
                // A negative constant is a subtraction, whatever the signedness.
                let second = plan.small(args[1]).map_or_else(|| of(1, sign), |small| (small.into(), small.into()));
                pair(of(0, sign), second, |a, b| a + b)
            }
            Op::Binary(Sub) => {
                let (low, high) = of(1, sign);
                pair(of(0, sign), (high, low), |a, b| a - b)
            }
            Op::Binary(Mul) => {
                let ((a, b), (c, d)) = (of(0, sign), of(1, sign));
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                let least = *corners.iter().min()?;
                (if args[0] == args[1] { least.max(0) } else { least }, *corners.iter().max()?)
            }
            Op::Binary(Shl) => pair(of(0, sign), (1 << amount()?, 1 << amount()?), |a, b| a * b),
            Op::Binary(op @ (LShr | AShr)) => {
                let (low, high) = of(0, if *op == LShr { Unsigned } else { Signed });
                (low >> amount()?, high >> amount()?)
            }
            Op::Binary(And) => (0, of(0, Unsigned).1.min(of(1, Unsigned).1)),
            Op::Binary(Or | Xor) => {
                (0, ((of(0, Unsigned).1 | of(1, Unsigned).1) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            Op::Binary(URem) => (0, Some(of(1, Unsigned)).filter(|divisor| divisor.0 > 0)?.1 - 1),
            Op::Select => {
                let (a, b) = (of(1, sign), of(2, sign));
                (a.0.min(b.0), a.1.max(b.1))
            }
            Op::Intrinsic(Intrinsic::UMin) => pair(of(0, Unsigned), of(1, Unsigned), i128::min),
            Op::Intrinsic(Intrinsic::UMax) => pair(of(0, Unsigned), of(1, Unsigned), i128::max),
            Op::Intrinsic(Intrinsic::SMin) => pair(of(0, Signed), of(1, Signed), i128::min),
            Op::Intrinsic(Intrinsic::SMax) => pair(of(0, Signed), of(1, Signed), i128::max),
            Op::Intrinsic(Intrinsic::Abs) => {
                let (low, high) = of(0, Signed);
                (0, high.max(-low))
            }
            Op::Intrinsic(Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz) => (0, plan[node].ty.bits().into()),
            _ => return None,
        })
    }

    /// A pointer of the host that every value of `address` is derived from, and that the fast path does not change.
    pub fn base(&self, plan: &Plan, address: Node) -> Option<Value> {
        let function = self.around.function();
        let steps_back = |&value: &Value| matches!(function[value].op, Op::Index(_)).then(|| function[value].args[0]);
        let root = |value| std::iter::successors(Some(value), steps_back).last();
        match plan[address].kind {
            Kind::Induction(_) | Kind::Op(Op::Index(_)) => self.base(plan, plan[address].args[0]),
            Kind::Op(Op::Host(value)) => root(value),
            Kind::Invariant(_) => plan[address].origin,
            // On a later entry the phi may have a value from a block that the plan leaves out.
            Kind::State(index) => {
                let phi = self.scalar.phis[index as usize];
                let (mut seen, mut work, mut roots) = (vec![], vec![phi], vec![]);
                while let Some(value) = work.pop().and_then(root) {
                    let is_inside = self.around.analyses.loops.defines(function, self.scalar.id, value);
                    match &function[value].op {
                        _ if seen.contains(&value) => continue,
                        Op::Phi(_) if is_inside => work.extend(&function[value].args),
                        Op::Select if is_inside => work.extend(&function[value].args[1..]),
                        _ => roots.push((value, is_inside)),
                    }
                    seen.push(value);
                }
                Some(if let [(only, false)] = roots[..] { only } else { phi })
            }
            _ => None,
        }
    }

    /// Whether two accesses may touch the same bytes, in any two iterations of the fast path.
    pub fn may_alias(&self, plan: &Plan, a: Node, b: Node) -> bool {
        let (function, loops) = (self.around.function(), &self.around.analyses.loops);
        let footprint =
            |node: Node| Some(Footprint { access: plan[node].origin?, base: self.base(plan, plan[node].args[0])? });
        let Some((a, b)) = footprint(a).zip(footprint(b)) else { return true };
        let insts = loops[self.scalar.id].blocks.iter().flat_map(|&block| &function[block].insts).copied();
        let scopes = insts.filter(|&inst| function[inst].op == Op::Marker(Marker::ScopeDecl)).collect::<Vec<_>>();
        self.around.aliasing.may_alias(a, b, &scopes)
    }

    /// The start of the object that an invariant address is derived from, and how many bytes can be read there.
    pub fn object(&self, plan: &mut Plan, address: Node) -> Option<(Node, u64)> {
        let (function, base) = (self.around.function(), self.base(plan, address)?);
        let is_outside = !self.around.analyses.loops.defines(function, self.scalar.id, base);
        let bytes = function.facts[base].dereferenceable;
        (is_outside && bytes > 0).then(|| (plan.emit(Op::Host(base), function[base].ty, &[]), bytes))
    }

    /// Whether `bytes` at `offset` from an invariant address can be read at any time.
    pub fn is_readable(&mut self, plan: &mut Plan, address: Node, offset: i128, bytes: i128) -> bool {
        let Some((object, size)) = self.object(plan, address).filter(|_| self.around.may_speculate()) else {
            return false;
        };
        let first = self.difference(plan, address, object).map(|start| i128::from(start) + offset);
        first.is_some_and(|first| first >= 0 && first + bytes <= size.into())
    }
}

pub fn whole_range(bits: u32, sign: Sign) -> Range {
    let clamp =
        |int: Int| i128::try_from(int.value(sign).clamp(IBig::from(i128::MIN), IBig::from(i128::MAX))).unwrap_or(0);
    (clamp(Int::min_value(bits, sign)), clamp(Int::max_value(bits, sign)))
}

pub fn contains(outer: Range, inner: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}
