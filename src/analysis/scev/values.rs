//! The expression of each value.

use super::fold::pow2;
use super::{Expr, Func, Node, Scev};
use crate::ir::{BinOp, CastOp, Flags, IntPred, Intrinsic, Op, Sign, Value};

/// A value whose expression has more nodes than this stays a leaf, which bounds every walk.
pub const MAX_SIZE: u32 = 160;
/// How many instructions deep flags are followed.
pub const MAX_FLAG_DEPTH: u32 = 5;

pub fn no_wrap(sign: Sign) -> Flags {
    match sign {
        Sign::Unsigned => Flags::NUW,
        Sign::Signed => Flags::NSW,
    }
}

/// An extension that is being pushed through a value's operands.
#[derive(Clone, Copy)]
struct Widening {
    bits: u32,
    sign: Sign,
    depth: u32,
    /// A header phi whose step is being read, and the symbol that stands for it.
    hole: Option<(Value, Expr)>,
}

impl Scev<'_> {
    /// Equal to `value` unless that is poison. A pointer is an integer of its width.
    pub fn expr(&mut self, value: Value) -> Expr {
        if let Some(&known) = self.cache.values.get(&value) {
            return known;
        }
        // Operands first and without recursion, since chains of instructions can be very long.
        let mut work = vec![value];
        while let Some(&next) = work.last() {
            let pending = work.len();
            work.extend(self.inputs(next).iter().filter(|input| !self.cache.values.contains_key(input)));
            if work.len() == pending {
                work.pop();
                self.describe(next);
            }
        }
        self.cache.values[&value]
    }

    pub fn is_integer(&self, value: Value) -> bool {
        let ty = self.function[value].ty;
        !ty.is_vector() && (ty.is_int() || ty.is_ptr())
    }

    /// The operands whose expressions go into that of `value`.
    fn inputs(&self, value: Value) -> &[Value] {
        use Op::*;
        let inst = &self.function[value];
        let computes =
            matches!(inst.op, Binary(_) | ICmp(_) | Cast(_) | Select | Index(_) | Overflow(..) | Intrinsic(_));
        if computes && self.is_integer(value) && inst.args.iter().all(|&arg| self.is_integer(arg)) {
            &inst.args
        } else {
            &[]
        }
    }

    fn describe(&mut self, value: Value) {
        if let Some(target) = self.loop_of_phi(value) {
            self.solve_recurrences(target);
        }
        if !self.cache.values.contains_key(&value) {
            let e = self.translate(value).filter(|&e| self.size(e) <= MAX_SIZE);
            let e = e.unwrap_or_else(|| self.opaque(value));
            self.remember(value, e);
        }
    }

    fn translate(&mut self, value: Value) -> Option<Expr> {
        let inst = &self.function[value];
        self.is_integer(value).then_some(())?;
        let bits = inst.ty.bits();
        let args: smallvec::SmallVec<[Expr; 3]> = self.inputs(value).iter().map(|arg| self.cache.values[arg]).collect();
        Some(match (&inst.op, &args[..]) {
            (Op::Phi(_), _) if self.loop_of_phi(value).is_none() => self.within_budget(|scev| scev.merge(value))??,
            (Op::Binary(op), &[a, b]) => self.arithmetic(*op, inst.flags, a, b)?,
            (Op::Cast(CastOp::ZExt | CastOp::SExt), [_]) => self.extension(value),
            (Op::Index(_), &[base, _]) => {
                let index = self.extended_at(inst.args[1], bits, Sign::Signed, value);
                self.operation(&inst.op, bits, &[base, index])?
            }
            (op, args) => self.operation(op, bits, args)?,
        })
    }

    /// What an operation on integers or pointers gives, if it has no flags.
    pub fn operation(&mut self, op: &Op, bits: u32, args: &[Expr]) -> Option<Expr> {
        Some(match (op, args) {
            (Op::Const(int), _) => self.constant(int.clone()),
            (Op::Binary(op), &[a, b]) => self.arithmetic(*op, Flags::empty(), a, b)?,
            (Op::ICmp(pred), &[a, b]) => self.compare(*pred, a, b),
            (Op::Overflow(op, sign), [_, _]) => self.apply(Func::Overflow(*op, *sign), 1, args),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Cast(cast), &[a]) => self.resize(a, bits, cast.extension().unwrap_or(Sign::Unsigned)),
            (Op::Index(scale), &[base, index]) => {
                let index = self.resize(index, bits, Sign::Signed);
                let distance = self.scale(index, *scale);
                self.add(base, distance)
            }
            (Op::Intrinsic(which), _) => self.intrinsic(*which, bits, args)?,
            _ => return None,
        })
    }

    fn arithmetic(&mut self, op: BinOp, flags: Flags, a: Expr, b: Expr) -> Option<Expr> {
        use BinOp::*;
        let bits = self.bits(a);
        Some(match op {
            And | Mul if bits == 1 => self.all(&[a, b]),
            Or if bits == 1 => self.any(&[a, b]),
            Xor | Add | Sub if bits == 1 => self.compare(IntPred::Ne, a, b),
            Add => self.add(a, b),
            Or if flags.contains(Flags::DISJOINT) => self.add(a, b),
            Sub => self.sub(a, b),
            Mul => self.mul(a, b),
            UDiv | SDiv => self.binary(Func::Div(op.division()?), a, b),
            URem | SRem => self.binary(Func::Rem(op.division()?), a, b),
            Shl => {
                let factor = self.apply(Func::Pow2, bits, &[b]);
                self.mul(a, factor)
            }
            LShr => self.binary(Func::ShiftRight(Sign::Unsigned), a, b),
            AShr => self.binary(Func::ShiftRight(Sign::Signed), a, b),
            And => self.binary(Func::And, a, b),
            Or => self.binary(Func::Or, a, b),
            Xor => self.binary(Func::Xor, a, b),
            FAdd | FSub | FMul | FDiv | FRem => return None,
        })
    }

    fn intrinsic(&mut self, which: Intrinsic, bits: u32, args: &[Expr]) -> Option<Expr> {
        use {Intrinsic::*, Sign::*};
        Some(match (which, args) {
            (UMin, &[a, b]) => self.min(Unsigned, a, b),
            (UMax, &[a, b]) => self.max(Unsigned, a, b),
            (SMin, &[a, b]) => self.min(Signed, a, b),
            (SMax, &[a, b]) => self.max(Signed, a, b),
            (Abs, &[a]) => {
                let negated = self.scale(a, -1);
                self.max(Signed, a, negated)
            }
            (USubSat, &[a, b]) => {
                let taken = self.min(Unsigned, a, b);
                self.sub(a, taken)
            }
            (UAddSat, &[a, b]) => {
                let top = self.int(bits, -1);
                let room = self.sub(top, b);
                let kept = self.min(Unsigned, a, room);
                self.add(kept, b)
            }
            (UCmp | SCmp, &[a, b]) => {
                let less = IntPred::less(if which == UCmp { Unsigned } else { Signed });
                let [above, below] = [(b, a), (a, b)].map(|(x, y)| {
                    let holds = self.compare(less, x, y);
                    self.indicator(holds, bits)
                });
                self.sub(above, below)
            }
            (Ctlz, [_]) => self.apply(Func::Ctlz, bits, args),
            (Cttz, [_]) => self.apply(Func::Cttz, bits, args),
            (Ctpop, [_]) => self.apply(Func::Ctpop, bits, args),
            (VScale, []) => self.apply(Func::VScale, bits, args),
            _ => return None,
        })
    }

    fn extension(&mut self, value: Value) -> Expr {
        let inst = &self.function[value];
        let sign = if inst.op == Op::Cast(CastOp::SExt) { Sign::Signed } else { Sign::Unsigned };
        let e = self.extended_at(inst.args[0], inst.ty.bits(), sign, value);
        if inst.flags.contains(Flags::NNEG) && self.is_stuck(e) {
            let signed = self.extended(inst.args[0], inst.ty.bits(), Sign::Signed);
            return if self.is_stuck(signed) { e } else { signed };
        }
        e
    }

    /// Whether `e` is an extension that hides a polynomial.
    fn is_stuck(&self, e: Expr) -> bool {
        let hides = |inner| matches!(self.node(inner), Node::Sum(..) | Node::Binomial(..));
        matches!(self.application(e), Some((Func::Extend(_), [inner])) if hides(inner))
    }

    /// `extended`, with a proof for a counter that has no flags but cannot wrap where `user` is.
    fn extended_at(&mut self, value: Value, bits: u32, sign: Sign, user: Value) -> Expr {
        let e = self.extended(value, bits, sign);
        let Some(block) = self.function[user].block.filter(|_| self.is_stuck(e)) else { return e };
        let (narrow, Some(target)) = (self.expr(value), self.loops.innermost(block)) else { return e };
        let Some((start, step)) = self.affine_in(narrow, target).filter(|&(_, step)| !self.is_zero(step)) else {
            return e;
        };
        let parts = [self.resize(start, bits, sign), self.resize(step, bits, Sign::Signed)];
        let wide = self.recurrence(target, &parts);
        let (same, given) = (self.compare(IntPred::Eq, e, wide), self.unless_poison(user));
        if self.holds(same, block, &given) { wide } else { e }
    }

    /// `value` resized, with the extension moved inside the operations that promise not to wrap.
    pub fn extended(&mut self, value: Value, bits: u32, sign: Sign) -> Expr {
        self.widen(value, Widening { bits, sign, depth: MAX_FLAG_DEPTH, hole: None })
    }

    fn widen(&mut self, value: Value, to: Widening) -> Expr {
        if let Some((_, symbol)) = to.hole.filter(|hole| hole.0 == value) {
            return symbol;
        }
        let is_wider = to.bits > self.function[value].ty.bits() && to.depth > 0;
        if is_wider && let Some(wide) = self.widen_operands(value, Widening { depth: to.depth - 1, ..to }) {
            return wide;
        }
        // The expression of anything that depends on the hole may be the very one that is being worked out.
        let around = to.hole.and_then(|hole| self.loop_of_phi(hole.0));
        let is_inside = |&arg: &Value| around.is_some_and(|target| self.loops.defines(self.function, target, arg));
        let e = if self.function[value].args.iter().any(is_inside) { self.opaque(value) } else { self.expr(value) };
        self.resize(e, to.bits, to.sign)
    }

    fn widen_operands(&mut self, value: Value, to: Widening) -> Option<Expr> {
        let inst = &self.function[value];
        let is_exact = inst.flags.intersects(no_wrap(to.sign) | Flags::DISJOINT);
        let (signed, unsigned) = (Widening { sign: Sign::Signed, ..to }, Widening { sign: Sign::Unsigned, ..to });
        Some(match (&inst.op, &inst.args[..]) {
            (Op::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Or)), &[a, b]) if is_exact => {
                let (a, b) = (self.widen(a, to), self.widen(b, to));
                self.arithmetic(*op, inst.flags, a, b)?
            }
            (Op::Binary(BinOp::Shl), &[a, b]) if is_exact => {
                let amount = self.function.constant(b)?.to_u64()?.min(to.bits.into());
                let a = self.widen(a, to);
                self.scale(a, pow2(amount as u32))
            }
            (Op::Cast(CastOp::Trunc), &[a]) if is_exact => self.widen(a, to),
            (Op::Cast(CastOp::ZExt), &[a]) => self.widen(a, unsigned),
            (Op::Cast(CastOp::SExt), &[a]) if to.sign == Sign::Signed => self.widen(a, to),
            (Op::Index(scale), &[base, index])
                if to.sign == Sign::Unsigned && self.function[index].ty.bits() == inst.ty.bits() =>
            {
                let is_signed = inst.flags.contains(Flags::NSW);
                (is_signed || is_exact).then_some(())?;
                let (base, index) =
                    (self.widen(base, to), self.widen(index, if is_signed { signed } else { unsigned }));
                let distance = self.scale(index, *scale);
                self.add(base, distance)
            }
            (Op::Phi(_), _) if to.hole.is_none() => {
                let (target, step) = (self.loop_of_phi(value)?, self.exact_step(value, to.bits, to.sign)?);
                let start = self.widen(self.start_and_next(value)?.0, to);
                self.recurrence(target, &[start, step])
            }
            _ => return None,
        })
    }

    /// The invariant that a header phi moves by, if it would become poison rather than wrap.
    pub(super) fn exact_step(&mut self, phi: Value, bits: u32, sign: Sign) -> Option<Expr> {
        let (target, (_, next)) = (self.loop_of_phi(phi)?, self.start_and_next(phi)?);
        let symbol = self.intern(bits, Node::Symbol(0));
        let next = self.widen(next, Widening { bits, sign, depth: MAX_FLAG_DEPTH, hole: Some((phi, symbol)) });
        let step = self.sub(next, symbol);
        (self.is_invariant(step, target) && !self.mentions(step, symbol)).then_some(step)
    }
}
