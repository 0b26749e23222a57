//! Keeps a variable that lives at a fixed address in a phi, and stores it once on the way out.

use super::hoist::make_safe;
use crate::ir::{Emit, IntPred, Type};
use crate::plan::{Feature, Kind, Node, Plan, Region};
use crate::vectorize::context::Context;

/// Returns whether it promoted one.
pub fn promote_cell(plan: &mut Plan, cx: &Context) -> bool {
    let stores = plan.find(|kind| matches!(kind, Kind::Store(_)));
    stores.into_iter().any(|store| plan.is_invariant(plan.address(store)) && promote(plan, cx, store).is_some())
}

fn promote(plan: &mut Plan, cx: &Context, store: Node) -> Option<()> {
    let (address, ty) = (plan.address(store), plan.accessed_type(store));
    let mut accesses = plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)));
    accesses.retain(|&access| plan.address(access) == address);
    accesses
        .iter()
        .all(|&access| plan[access].region == Region::BODY && plan.accessed_type(access) == ty)
        .then_some(())?;
    // Alias questions are asked of one store for all.
    let others =
        plan.placed().into_iter().filter(|node| plan[*node].kind.access().is_some() && !accesses.contains(node));
    let mut pairs = itertools::iproduct!(others, &accesses);
    pairs.all(|(other, &own)| !cx.may_alias(plan, own, other) || cx.may_alias(plan, store, other)).then_some(())?;

    let is_overwrite = |access: Node| plan[access].kind.writes() && plan.is_true(plan.acting(access));
    let is_always_stored = accesses.iter().any(|&access| is_overwrite(access));
    let reader = accesses
        .iter()
        .copied()
        .take_while(|&access| !is_overwrite(access))
        .find(|&access| !plan[access].kind.writes());
    let start = match reader {
        Some(load) => {
            let access = make_safe(plan, cx, load)?;
            let all = plan.truth(true);
            plan.append_like(load, Region::ENTRY, Kind::Load(access), &[address, all])
        }
        None => plan.poison(ty),
    };

    let no = plan.truth(false);
    let [value, is_dirty] =
        [start, no].map(|start| plan.insert(Region::BODY, 0, Kind::Phi, plan[start].ty, &[start, start]));
    // The phis hold the values so far, so that replacing a load keeps them up to date.
    [value, is_dirty].into_iter().for_each(|phi| plan.set_operand(phi, 1, phi));
    for access in accesses {
        let current = plan.next(value);
        if let [_, stored, mask] = plan[access].args[..] {
            let next = [plan.select(mask, stored, current), plan.or_else(mask, plan.next(is_dirty))];
            [value, is_dirty].into_iter().zip(next).for_each(|(phi, next)| plan.set_operand(phi, 1, next));
        } else {
            plan.replace(access, current);
        }
        plan.erase(access);
    }
    let done = plan.float(Kind::Done, plan.count_type(), &[]);
    let mask = if is_always_stored {
        plan.icmp_imm(IntPred::Ne, done, 0)
    } else {
        plan.float(Kind::Final, Type::BOOL, &[is_dirty])
    };
    let last = plan.float(Kind::Final, ty, &[value]);
    plan.insert_like(store, Region::RESUME, 0, plan[store].kind.clone(), &[address, last, mask]);
    plan.features.insert(Feature::ValueInMemory);
    Some(())
}
