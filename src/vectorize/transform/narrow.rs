//! Computes in narrower integers where that gives the same bits, and is cheaper, since a register holds more lanes.

use crate::ir::{BinOp, CastOp, Emit, IntPred, Intrinsic, Op, Sign, Type};
use crate::plan::{Feature, Fold, Kind, Node, Plan, Region};
use crate::vectorize::evolution::{contains, whole_range};
use crate::vectorize::{Refusal, context::Context, policy::spellings};

const WIDTHS: [u32; 3] = [8, 16, 32];
/// The most recipes that one attempt looks at.
const BUDGET: u32 = 200;

pub fn narrow(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    for sum in plan.find(|kind| *kind == Kind::Reduce(Fold::Combine(Op::Binary(BinOp::Add)))) {
        narrow_sum(plan, cx, sum);
    }
    plan.rewrite(|plan, node| {
        let (op, args) = plan.op(node).map(|(op, args)| (op.clone(), args.to_vec()))?;
        let from = plan[*args.first()?].ty;
        (from.is_int() && from.bits() <= 64 && !plan.inputs(node).is_empty() && plan[node].region != Region::RESUME)
            .then_some(())?;
        let narrower = WIDTHS.into_iter().filter(|&bits| bits < from.bits()).filter_map(|bits| {
            let mut narrower = Narrower { plan, cx, bits, budget: BUDGET };
            match op {
                Op::Cast(CastOp::Trunc) if bits >= narrower.plan[node].ty.bits() => {
                    let low = narrower.low_bits(args[0])?;
                    Some(plan.resize(low, plan[node].ty.bits(), Sign::Unsigned))
                }
                Op::ICmp(pred) => {
                    let sign = narrower.common_sign(&args, pred.sign())?;
                    let (a, b) = (narrower.low_bits(args[0])?, narrower.low_bits(args[1])?);
                    Some(plan.icmp(with_sign(pred, sign), a, b))
                }
                _ => None,
            }
        });
        let all: Vec<_> = narrower.chain([node]).collect();
        (all.len() > 1).then(|| spellings::cheapest(plan, cx, &all))
    });
    Ok(())
}

/// `node` truncated, if that can be computed without any wide vector.
pub fn low_bits(plan: &mut Plan, cx: &Context, node: Node, bits: u32) -> Option<Node> {
    Narrower { plan, cx, bits, budget: BUDGET }.low_bits(node)
}

/// Sums narrow terms as they are, less their least value, and adds that back at the end.
fn narrow_sum(plan: &mut Plan, cx: &Context, sum: Node) -> Option<()> {
    let (term, ty) = (plan.term(sum), plan[sum].ty);
    (matches!(ty.bits(), 16 | 32 | 64) && !plan.inputs(term).is_empty()).then_some(())?;
    let (least, most) = cx.range(plan, term, Sign::Signed);
    let least = least.min(0);
    let bits = [8, 16].into_iter().find(|&bits| bits < ty.bits() && most - least < 1 << bits)?;
    let low = low_bits(plan, cx, term, bits)?;
    let is_narrow = |&input: &Node| plan[input].ty.bits() < ty.bits();
    plan.inputs(term).iter().any(is_narrow).then_some(())?;
    let biased = plan.binary_imm(BinOp::Sub, low, least);
    plan.set_operand(sum, 1, biased);
    plan.recipes[sum].kind = Kind::Reduce(Fold::Widening((most - least) as u64));
    let (total, bias, done) =
        (plan.float(Kind::Final, ty, &[sum]), plan.int(ty, least), plan.float(Kind::Done, plan.count_type(), &[]));
    let corrected = plan.stepped(total, bias, done);
    plan.replace(total, corrected);
    plan.features.insert(Feature::NarrowSum);
    Some(())
}

fn with_sign(pred: IntPred, sign: Sign) -> IntPred {
    use IntPred::*;
    let pairs = [(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)];
    let pair = pairs.into_iter().find(|pair| pair.0 == pred || pair.1 == pred);
    pair.map_or(pred, |pair| if sign == Sign::Signed { pair.1 } else { pair.0 })
}

struct Narrower<'a, 'b, 'c> {
    plan: &'a mut Plan,
    cx: &'a Context<'b, 'c>,
    bits: u32,
    budget: u32,
}

impl Narrower<'_, '_, '_> {
    fn low_bits(&mut self, node: Node) -> Option<Node> {
        use {BinOp::*, Intrinsic::*};
        self.budget = self.budget.checked_sub(1)?;
        if self.plan.is_invariant(node) || matches!(self.plan[node].kind, Kind::Induction(_)) {
            return Some(self.plan.resize(node, self.bits, Sign::Unsigned));
        }
        let (op, mut args) = self.plan.op(node).map(|(op, args)| (op.clone(), args.to_vec()))?;
        let is_short =
            |plan: &Plan, bits| plan.small(args[1]).is_some_and(|amount| (0..i64::from(bits)).contains(&amount));
        let op = match op {
            Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) if self.plan[args[0]].ty.bits() <= self.bits => {
                return Some(self.plan.resize(args[0], self.bits, cast.extension()?));
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => return self.low_bits(args[0]),
            Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select => op,
            Op::Binary(Shl) if is_short(self.plan, self.bits) => op,
            Op::Binary(shift @ (LShr | AShr)) if is_short(self.plan, self.bits) => {
                let sign =
                    self.common_sign(&args[..1], Some(if shift == LShr { Sign::Unsigned } else { Sign::Signed }))?;
                Op::Binary(if sign == Sign::Signed { AShr } else { LShr })
            }
            Op::Intrinsic(which @ (UMin | UMax | SMin | SMax)) => {
                let sign = self.common_sign(
                    &args,
                    Some(if matches!(which, UMin | UMax) { Sign::Unsigned } else { Sign::Signed }),
                )?;
                Op::Intrinsic(if matches!(which, UMin | SMin) { Intrinsic::min(sign) } else { Intrinsic::max(sign) })
            }
            Op::Intrinsic(Abs) => return self.distance(args[0]),
            _ => return None,
        };
        for arg in args.iter_mut().skip((op == Op::Select).into()) {
            *arg = self.low_bits(*arg)?;
        }
        Some(self.plan.emit(op, Type::int(self.bits), &args))
    }

    /// `|a - b|` is the larger less the smaller, which needs no bit for a sign.
    fn distance(&mut self, difference: Node) -> Option<Node> {
        if let Some((Op::Binary(BinOp::Sub), &[a, b])) = self.plan.op(difference)
            && let Some(sign) = self.common_sign(&[a, b], Some(Sign::Signed))
        {
            let pair = [self.low_bits(a)?, self.low_bits(b)?];
            let (larger, smaller) =
                (self.plan.intrinsic(Intrinsic::max(sign), &pair), self.plan.intrinsic(Intrinsic::min(sign), &pair));
            return Some(self.plan.sub(larger, smaller));
        }
        self.fits(difference, Sign::Signed).then_some(())?;
        let low = self.low_bits(difference)?;
        Some(self.plan.intrinsic(Intrinsic::Abs, &[low]))
    }

    fn fits(&mut self, node: Node, sign: Sign) -> bool {
        contains(whole_range(self.bits, sign), self.cx.range(self.plan, node, sign))
    }

    /// The signedness with which the narrow values are ordered as the wide ones are with `wide`.
    fn common_sign(&mut self, nodes: &[Node], wide: Option<Sign>) -> Option<Sign> {
        let signs = if wide == Some(Sign::Unsigned) { &[Sign::Unsigned][..] } else { &[Sign::Signed, Sign::Unsigned] };
        signs.iter().copied().find(|&sign| nodes.iter().all(|&node| self.fits(node, sign)))
    }
}
