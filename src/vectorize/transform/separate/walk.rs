//! How an access moves through memory.

use crate::ir::{BinOp, Emit, IntPred, Intrinsic, Op, Sign};
use crate::plan::{Kind, Node, Pace, Plan, Region, Retry};
use crate::vectorize::{Context, transform::assume::nests::last_iteration};

/// A window wider than this says too little to be worth testing.
const MAX_WINDOW: i128 = 1 << 20;

/// In iteration `k`, the bytes `low..high` from `start + step * k`, and from wherever inner loops move that.
#[derive(Clone, Debug)]
pub struct Walk {
    pub start: Node,
    pub step: Node,
    pub inner: Vec<(Region, Node)>,
    pub low: i64,
    pub high: i64,
    /// Otherwise it may touch any part of those bytes, or lag behind.
    pub is_exact: bool,
    /// It takes at least this many iterations for each step.
    pub period: u32,
}

/// The bytes that a walk may touch in one iteration, as integers.
#[derive(Clone, Copy)]
pub struct Extent {
    pub first: Node,
    pub size: Node,
    pub step: Node,
    pub period: u32,
}

impl Walk {
    pub fn of(plan: &mut Plan, cx: &Context, access: Node) -> Option<Self> {
        let (address, bytes) = (plan.address(access), plan.accessed_type(access).bytes().into());
        let walk = Self::along(plan, cx, address, bytes).or_else(|| Self::over_object(plan, cx, address))?;
        Some(match plan[access].kind {
            Kind::Compress(_) | Kind::Expand(_) => {
                Self { step: plan.int_like(walk.step, bytes), is_exact: false, ..walk }
            }
            ref kind if let Some(pace) = kind.pace() => walk.at_pace(plan, plan.step(plan.dividend(access)), pace),
            Kind::Lookup(length, _) => Self { high: bytes * i64::from(length), is_exact: false, ..walk },
            _ => walk,
        })
    }

    /// The position starts anywhere below the divisor, so the first step may come at once.
    fn at_pace(self, plan: &mut Plan, rise: Node, Pace { divisor, scale }: Pace) -> Self {
        let rounded = plan.advance_imm(rise, i64::from(divisor) - 1);
        let quotients = plan.binary_imm(BinOp::UDiv, rounded, divisor);
        let (step, period) =
            (plan.binary_imm(BinOp::Mul, quotients, scale), plan.small(rise).map_or(1, |rise| divisor / rise as u32));
        Self { step, high: self.high + 2 * i64::from(scale), is_exact: false, period: period.max(1), ..self }
    }

    fn along(plan: &mut Plan, cx: &Context, address: Node, bytes: i64) -> Option<Self> {
        if let Some((start, step)) = plan.as_induction(address, Region::BODY) {
            return Some(Self { start, step, inner: Vec::new(), low: 0, high: bytes, is_exact: true, period: 1 });
        }
        let (&[base, offset], kind) = (&plan[address].args[..], plan[address].kind.clone()) else { return None };
        match kind {
            Kind::Induction(region) if plan.is_invariant(offset) => {
                let mut walk = Self::along(plan, cx, base, bytes)?;
                walk.inner.push((region, offset));
                Some(walk)
            }
            Kind::Op(Op::Index(scale)) => {
                let (walk, (low, high)) = (Self::along(plan, cx, base, bytes)?, cx.range(plan, offset, Sign::Signed));
                let bound = |index: i128| {
                    index.checked_mul(scale.into()).filter(|bytes| bytes.abs() < MAX_WINDOW).map(|bytes| bytes as i64)
                };
                Some(Self { low: walk.low + bound(low)?, high: walk.high + bound(high)?, is_exact: false, ..walk })
            }
            _ => None,
        }
    }

    fn over_object(plan: &mut Plan, cx: &Context, address: Node) -> Option<Self> {
        cx.env.function().facts[cx.base(plan, address)?].is_object.then_some(())?;
        let (start, size) = cx.object(plan, address)?;
        let step = plan.int(plan[start].ty.as_int(), 0);
        Some(Self { start, step, inner: Vec::new(), low: 0, high: size.try_into().ok()?, is_exact: false, period: 1 })
    }

    /// May add requirements, for the lengths of inner loops.
    pub fn extent(&self, plan: &mut Plan) -> Option<Extent> {
        let bits = plan[self.start].ty.bits();
        let start = plan.resize(self.start, bits, Sign::Unsigned);
        let mut first = plan.advance_imm(start, self.low);
        let mut size = plan.int_like(start, i128::from(self.high) - i128::from(self.low));
        for &(region, step) in &self.inner {
            let (last, stops) = last_iteration(plan, region).filter(|&(last, stops)| {
                plan.is_invariant(last) && plan.is_invariant(stops) && plan[last].ty == plan[size].ty
            })?;
            let (magnitude, zero) = (plan.intrinsic(Intrinsic::Abs, &[step]), plan.int_like(step, 0));
            // The loop may leave early, so the product has to be kept from wrapping.
            let larger = plan.intrinsic(Intrinsic::UMax, &[last, magnitude]);
            let excess = plan.binary_imm(BinOp::LShr, larger, bits / 2 - 2);
            let is_small = plan.icmp(IntPred::Eq, excess, zero);
            [stops, is_small].into_iter().for_each(|condition| plan.require(condition, Retry::Never));
            let backwards = plan.intrinsic(Intrinsic::SMin, &[step, zero]);
            (first, size) = (plan.stepped(first, backwards, last), plan.stepped(size, magnitude, last));
        }
        Some(Extent { first, size, step: self.step, period: self.period })
    }
}
