//! Tests the addresses that the data gives, block by block, against those of a regular stream.

use super::walk::Walk;
use crate::ir::{BinOp, Emit, IntPred, Op, Sign, Type};
use crate::plan::{Cause, Feature, Kind, Node, Plan, Region};

/// Addresses are compared by their low bits, which keeps the lanes narrow. That finds a few conflicts that are none.
const BITS: u32 = 32;
const MAX_BYTES: u64 = 1 << 16;

/// Leaves a block to the scalar loop if `access` comes near what `walk` touches within a block's length of its own
/// iteration. The two then need no order.
pub fn guard_against(plan: &mut Plan, access: Node, walk: &Walk) -> Option<()> {
    let (address, mask) = (plan.address(access), plan.mask(access)?);
    let stride = plan.small(walk.step).filter(|_| walk.inner.is_empty() && walk.is_exact)?;
    let (size, bytes) = (walk.high.abs_diff(walk.low), u64::from(plan.accessed_type(access).bytes()));
    let is_small = stride.unsigned_abs().max(size) <= MAX_BYTES && plan[address].ty == plan[walk.start].ty;
    (is_small && plan[access].region == Region::BODY && !plan.inputs(address).is_empty()).then_some(())?;
    // The test comes before all stores, and for all lanes at once.
    let first_store = plan.find(Kind::writes).first().map(|&store| plan.position(plan.outermost(store)));
    let is_early = |node: Node| match plan[node].kind {
        Kind::Phi | Kind::Loop(_) => false,
        _ if plan[node].kind.access().is_none() || plan[node].region != Region::BODY => true,
        _ => first_store.is_none_or(|store| plan.position(node) < store),
    };
    plan.slice(&[address, mask]).into_iter().all(is_early).then_some(())?;

    let (own, start) = (low_bits(plan, address), low_bits(plan, walk.start));
    let lanes = plan.float(Kind::Width, Type::int(BITS), &[]);
    let (reach, step) = (plan.binary_imm(BinOp::Mul, lanes, stride.unsigned_abs()), plan.int_like(lanes, stride));
    let lowest = plan.sub(start, reach);
    let lowest = plan.advance_imm(lowest, walk.low + 1 - bytes as i64);
    let lowest = plan.induction(Region::BODY, lowest, step);
    let (position, both_ways) = (plan.sub(own, lowest), plan.add(reach, reach));
    let forbidden = plan.binary_imm(BinOp::Add, both_ways, size + bytes - 1);
    let is_near = plan.icmp(IntPred::Ult, position, forbidden);
    let fails = plan.and_then(mask, is_near);
    plan.insert_before(access, Kind::Guard(Cause::Detour), Type::VOID, &[fails]);
    plan.features.insert(Feature::ConflictTest);
    Some(())
}

fn low_bits(plan: &mut Plan, address: Node) -> Node {
    let Some((&Op::Index(scale), &[base, index])) = plan.op(address) else {
        return plan.resize(address, BITS, Sign::Unsigned);
    };
    let (base, index) = (low_bits(plan, base), plan.resize(index, BITS, Sign::Signed));
    let offset = plan.binary_imm(BinOp::Mul, index, scale);
    plan.add(base, offset)
}
