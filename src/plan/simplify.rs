//! The identities applied to each floating recipe as it is made.
//!
//! A result may be less poisonous than the recipe that was asked for, and never more.

use super::{Kind, Node, Plan, Region};
use crate::ir::{BinOp, CastOp, Emit, Flags, Int, IntPred, Intrinsic, Op, Sign, Type, fold};

impl Emit for Plan {
    type Value = Node;

    fn emit(&mut self, op: Op, ty: Type, args: &[Node]) -> Node {
        self.float(Kind::Op(op), ty, args)
    }

    fn type_of(&self, node: Node) -> Type {
        self[node].ty
    }

    fn as_constant(&self, node: Node) -> Option<&Int> {
        match &self[node].kind {
            Kind::Op(Op::Const(int)) => Some(int),
            _ => None,
        }
    }
}

impl Plan {
    pub(super) fn simplify(&mut self, kind: &Kind, ty: Type, args: &[Node], flags: Flags) -> Option<Node> {
        match (kind, args) {
            (Kind::Op(_), []) => None,
            (Kind::Op(Op::Binary(op)), &[a, b])
                if op.is_commutative() && self.is_constant(a) && !self.is_constant(b) =>
            {
                Some(self.make(kind.clone(), ty, &[b, a], flags))
            }
            (Kind::Op(op), _) => (self.trivial(op, ty, args))
                .or_else(|| self.on_inductions(op, ty, args))
                .or_else(|| self.identity(op, ty, args, flags)),
            (Kind::Induction(_), &[start, step]) => self.is_zero(step).then_some(start),
            (Kind::Final | Kind::Last, &[value]) => self.after_loop(kind, value),
            _ => None,
        }
    }

    fn is_constant(&self, node: Node) -> bool {
        self.as_constant(node).is_some()
    }

    /// A constant, or a chain of choices between one and the rest.
    fn is_choice_of_constants(&self, node: Node) -> bool {
        match self.op(node) {
            Some((Op::Select, &[_, first, rest])) => self.is_constant(first) && self.is_choice_of_constants(rest),
            _ => self.is_constant(node),
        }
    }

    fn after_loop(&mut self, kind: &Kind, value: Node) -> Option<Node> {
        if self.is_invariant(value) {
            return Some(value);
        }
        match self[value].kind {
            Kind::Induction(Region::BODY) => {
                let [start, step] = self.args(value);
                let done = self.float(Kind::Done, self.count_type(), &[]);
                let count = self.binary_imm(BinOp::Sub, done, u8::from(*kind == Kind::Last));
                Some(self.stepped(start, step, count))
            }
            Kind::Op(_) if *kind == Kind::Final => {
                let args =
                    self[value].args.clone().into_iter().map(|arg| self.float(Kind::Final, self[arg].ty, &[arg]));
                let args: Vec<_> = args.collect();
                Some(self.copy_with(value, &args))
            }
            _ => None,
        }
    }

    /// A linear operation on inductions is an induction.
    fn on_inductions(&mut self, op: &Op, ty: Type, args: &[Node]) -> Option<Node> {
        let region = self.deepest(args);
        if ty == Type::BOOL || !args.iter().any(|&arg| self[arg].kind == Kind::Induction(region)) {
            return None;
        }
        let (starts, steps): (Vec<_>, Vec<_>) =
            args.iter().map(|&arg| self.as_induction(arg, region)).collect::<Option<_>>()?;
        let step = match (op, &steps[..]) {
            (Op::Binary(op @ (BinOp::Add | BinOp::Sub)), &[a, b]) => self.binary(*op, a, b),
            (Op::Binary(op @ (BinOp::Mul | BinOp::Shl)), &[a, b]) if self.is_zero(b) => self.binary(*op, a, starts[1]),
            (Op::Binary(BinOp::Mul), &[a, b]) if self.is_zero(a) => self.mul(b, starts[0]),
            (Op::Binary(BinOp::Xor), &[a, _]) if self.is_true(args[1]) => self.neg(a),
            (Op::Index(scale), &[a, b]) => {
                let scaled = self.binary_imm(BinOp::Mul, b, *scale);
                self.add(a, scaled)
            }
            (Op::Cast(CastOp::Trunc | CastOp::PtrToInt), &[a]) if ty.bits() <= self[a].ty.bits() => {
                self.resize(a, ty.bits(), Sign::Unsigned)
            }
            (Op::Freeze, &[a]) => self.freeze(a),
            _ => return None,
        };
        let start = self.emit(op.clone(), ty, &starts);
        Some(self.induction(region, start, step))
    }

    fn identity(&mut self, op: &Op, ty: Type, args: &[Node], flags: Flags) -> Option<Node> {
        let is = |plan: &Self, node, value| {
            Int::from_float(ty, value).is_some_and(|bits| plan.as_constant(node) == Some(&bits))
        };
        match (op, args) {
            (Op::Binary(BinOp::FAdd), &[a, b]) if is(self, b, -0.0) => Some(a),
            (Op::Binary(BinOp::FMul), &[a, b]) if is(self, b, 1.0) => Some(a),
            (Op::Intrinsic(Intrinsic::FMulAdd), &[a, b, c]) if is(self, c, -0.0) => {
                Some(self.make(Kind::Op(Op::Binary(BinOp::FMul)), ty, &[a, b], flags))
            }
            (Op::Binary(op), &[a, b]) => self.binary_identity(*op, a, b),
            (Op::Intrinsic(_), &[a, b]) if !ty.is_float() => {
                let neutral = op.neutral(ty)?;
                [(a, b), (b, a)].into_iter().find(|pair| self.as_constant(pair.1) == Some(&neutral)).map(|pair| pair.0)
            }
            (Op::ICmp(pred), &[a, b]) => self.compare_identity(*pred, a, b),
            (Op::Select, &[condition, a, b]) => self.select_identity(condition, a, b),
            (Op::Cast(cast), &[a]) => self.cast_identity(*cast, a, ty),
            (Op::Freeze, &[a]) => matches!(self.op(a), Some((Op::Freeze, _))).then_some(a),
            (Op::Index(scale), &[base, index]) => {
                let mut bytes = self.as_constant(index)?.mul(&Int::new(ty.bits(), *scale));
                let base = match self.op(base) {
                    Some((Op::Index(1), &[root, earlier])) if self.is_constant(earlier) => {
                        bytes = bytes.add(self.as_constant(earlier)?);
                        root
                    }
                    _ if *scale != 1 => base,
                    _ => return None,
                };
                let bytes = self.emit(Op::Const(bytes), ty.as_int(), &[]);
                Some(self.index(base, bytes, 1))
            }
            _ => None,
        }
    }

    fn binary_identity(&mut self, op: BinOp, a: Node, b: Node) -> Option<Node> {
        use BinOp::*;
        let inner = self.op(a).map(|(op, args)| (op.clone(), args.to_vec()));
        match (op, inner.as_ref().map(|(op, args)| (op, &args[..]))) {
            (Sub | Xor, _) if a == b => Some(self.int_like(a, 0)),
            (And | Or, _) if a == b => Some(a),
            (Sub, _) if self.is_constant(b) => {
                let negated = self.neg(b);
                Some(self.add(a, negated))
            }
            (Sub, Some((Op::Binary(Add), &[x, y]))) if x == b || y == b => Some(if x == b { y } else { x }),
            (Add, _) if matches!(self.op(b), Some((Op::Binary(Sub), &[_, y])) if y == a) => Some(self[b].args[0]),
            (Add | Mul | And | Or | Xor, Some((Op::Binary(first), &[x, c])))
                if *first == op && self.is_constant(c) && self.is_constant(b) =>
            {
                let merged = self.binary(op, c, b);
                Some(self.binary(op, x, merged))
            }
            (UDiv | URem, _) => {
                let divisor = self.as_constant(b)?.to_u64().filter(|divisor| divisor.is_power_of_two())?;
                Some(if op == UDiv {
                    self.binary_imm(LShr, a, divisor.ilog2())
                } else {
                    self.binary_imm(And, a, divisor - 1)
                })
            }
            _ => None,
        }
    }

    fn compare_identity(&mut self, pred: IntPred, a: Node, b: Node) -> Option<Node> {
        if a == b {
            let same = Int::new(1, 0);
            return Some(self.truth(fold::compare(pred, &same, &same)));
        }
        if let Some((Op::Select, &[condition, x, y])) = self.op(a).filter(|_| self.is_constant(b))
            && self.is_choice_of_constants(a)
        {
            let (x, y) = (self.icmp(pred, x, b), self.icmp(pred, y, b));
            return Some(self.select(condition, x, y));
        }
        // `min(x, limit)` equals a smaller constant just when `x` does.
        let (Op::Intrinsic(Intrinsic::UMin), &[x, limit]) = self.op(a)? else { return None };
        let is_below = fold::compare(IntPred::Ult, self.as_constant(b)?, self.as_constant(limit)?);
        (is_below && pred.sign() != Some(Sign::Signed)).then(|| self.icmp(pred, x, b))
    }

    fn select_identity(&mut self, condition: Node, a: Node, b: Node) -> Option<Node> {
        if let Some(positive) = self.negated(condition) {
            return Some(self.select(positive, b, a));
        }
        let is_mask = self[a].ty == Type::BOOL;
        match (self.op(a), self.op(b)) {
            (Some((Op::Poison, _)), _) => Some(b),
            (_, Some((Op::Poison, _))) => Some(a),
            (Some((Op::Select, &[same, a, _])), _) if same == condition => Some(self.select(condition, a, b)),
            (_, Some((Op::Select, &[same, _, b]))) if same == condition => Some(self.select(condition, a, b)),
            _ if is_mask && (self.is_true(a) || a == condition) && self.is_zero(b) => Some(condition),
            _ if is_mask && self.is_zero(a) && self.is_true(b) => Some(self.not(condition)),
            _ => None,
        }
    }

    fn cast_identity(&mut self, cast: CastOp, a: Node, to: Type) -> Option<Node> {
        let (&Op::Cast(first), &[source]) = self.op(a)? else { return None };
        match (first, cast) {
            (CastOp::ZExt | CastOp::SExt, CastOp::Trunc) | (CastOp::ZExt, CastOp::ZExt | CastOp::SExt) => {
                Some(self.resize(source, to.bits(), first.extension()?))
            }
            (CastOp::Trunc, CastOp::ZExt) if self[source].ty == to && !self.is_invariant(source) => {
                Some(self.binary_imm(
                    BinOp::And,
                    source,
                    Int::max_value(self[a].ty.bits(), Sign::Unsigned).value(Sign::Unsigned),
                ))
            }
            (CastOp::SExt, CastOp::SExt) | (CastOp::Trunc, CastOp::Trunc) | (CastOp::Bitcast, CastOp::Bitcast) => {
                Some(self.cast(cast, source, to))
            }
            _ => None,
        }
    }
}
