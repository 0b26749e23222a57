//! Moves loads from a fixed address to the entry. `memory` later checks that no store reaches them.

use crate::ir::{BinOp, Emit, IntPred, Sign, Type};
use crate::plan::{Access, Feature, Kind, Mapping, Node, Plan, Reach, Region, Retry};
use crate::vectorize::context::Context;

/// Two fields this close are seldom in different pages.
const MAX_GAP: u64 = 16;

/// Returns whether it moved any.
pub fn hoist_loads(plan: &mut Plan, cx: &Context) -> bool {
    let (mut changed, mut loads) = (false, plan.find(|kind| matches!(kind, Kind::Load(_))));
    // A certain load may vouch for the page of another.
    loads.sort_by_key(|&load| !plan.is_true(plan.acting(load)));
    for load in loads {
        let address = plan.address(load);
        let is_cell =
            || plan[address].users.iter().any(|&user| plan[user].kind.writes() && plan.address(user) == address);
        if plan.is_invariant(address)
            && !is_cell()
            && let Some(access) = make_safe(plan, cx, load)
        {
            // Two names for one pointer would need an overlap test between them, which could never pass.
            let is_same =
                |&user: &Node| matches!(plan[user].kind, Kind::Invariant(_)) && plan[user].ty == plan[load].ty;
            let known = plan[address].users.iter().copied().find(is_same);
            let invariant =
                known.unwrap_or_else(|| plan.append_like(load, Region::ENTRY, Kind::Invariant(access), &[address]));
            plan.replace_and_erase(load, invariant);
            plan.features.insert(Feature::ValueInMemory);
            changed = true;
        }
    }
    changed
}

/// Makes it safe to read a load's fixed address at the end of the entry.
pub fn make_safe(plan: &mut Plan, cx: &Context, load: Node) -> Option<Access> {
    let [address, mask] = plan.args(load);
    if cx.is_readable(plan, address, 0, plan[load].ty.bytes().into()) {
        return Some(Access { align: 1, reach: Reach::Object });
    }
    if !plan.is_true(mask) {
        return make_conditional_safe(plan, cx, load);
    }
    reach_first_iteration(plan, cx, load)?;
    plan[load].kind.access()
}

/// For a load that only some iterations make. It may share its page with a load that is certain. Otherwise, where it
/// gives an address or a stride or decides an exit, the fast path waits for an iteration that makes it.
fn make_conditional_safe(plan: &mut Plan, cx: &Context, load: Node) -> Option<Access> {
    let [address, mask] = Some(plan.args(load)).filter(|_| plan[load].region == Region::BODY)?;
    let is_certain = |&node: &Node| match plan[node].kind {
        Kind::Invariant(access) => access.reach == Reach::Certain,
        Kind::Load(access) => access.reach == Reach::Certain && plan.is_true(plan.acting(node)),
        _ => false,
    };
    let certain = plan[Region::ENTRY].nodes.iter().copied().filter(is_certain);
    let is_near = |&other: &Node| cx.difference(plan, address, other).is_some_and(|gap| gap.unsigned_abs() <= MAX_GAP);
    let neighbour = certain.map(|load| plan.address(load)).find(is_near);
    let page =
        cx.env.target.unit().readable_span.filter(|&page| cx.env.may_speculate() && u64::from(page) >= 16 * MAX_GAP);
    if let Some((neighbour, page)) = neighbour.zip(page) {
        let [first, known] =
            [address, neighbour].map(|pointer| plan.resize(pointer, plan[address].ty.bits(), Sign::Unsigned));
        let last = plan.advance_imm(first, i64::from(plan[load].ty.bytes()) - 1);
        let [low, high] = [first, last].map(|end| plan.binary(BinOp::Xor, end, known));
        let differs = plan.binary(BinOp::Or, low, high);
        let is_in_page = plan.icmp_imm(IntPred::Ult, differs, page);
        plan.require(is_in_page, Retry::Never);
        return Some(Access { align: 1, reach: Reach::Page });
    }
    let addresses: Vec<_> =
        plan.find(|kind| kind.access().is_some()).into_iter().map(|access| plan.address(access)).collect();
    let is_tested =
        || plan.slice(&plan.find(|kind| matches!(kind, Kind::Guard(cause) if cause.cancels()))).contains(&load);
    let is_needed = plan.expression(&addresses).contains(&load) || plan.is_invariant(mask) && is_tested();
    (!plan.is_zero(mask) && is_needed).then(|| reach_first_iteration(plan, cx, load))??;
    plan[load].kind.access()
}

/// Requires what makes the scalar loop run the load in its next iteration.
pub fn reach_first_iteration(plan: &mut Plan, cx: &Context, load: Node) -> Option<()> {
    let [address, mask] = Some(plan.args(load)).filter(|_| plan[load].region == Region::BODY)?;
    let earlier = plan[Region::BODY].nodes[..plan.position(load)].to_vec();
    let guards: Vec<_> = earlier
        .iter()
        .copied()
        .filter(|&node| matches!(plan[node].kind, Kind::Guard(cause) if cause.cancels()))
        .collect();
    let conditions: Vec<_> = guards.iter().map(|&guard| plan.condition(guard)).chain([address, mask]).collect();
    if earlier.iter().any(|&node| matches!(plan[node].kind, Kind::Loop(_))) {
        return None;
    }
    let peeked = loads_for_first_iteration(plan, cx, &conditions)?;

    let (zero, mut first) = (plan.int(Type::I32, 0), Mapping::default());
    first.extend(plan.phis().into_iter().map(|phi| (phi, plan.start(phi))));
    for node in earlier {
        match plan[node].kind {
            Kind::Load(_) if peeked.contains(&node) => {
                let args = plan.args::<2>(node).map(|arg| plan.at_iteration(arg, Region::BODY, zero, &mut first));
                first.insert(node, plan.append_like(node, Region::ENTRY, plan[node].kind.clone(), &args));
            }
            Kind::Guard(cause) if guards.contains(&node) => {
                let fails = plan.at_iteration(plan.condition(node), Region::BODY, zero, &mut first);
                let passes = plan.not(fails);
                plan.require(passes, cause.retry());
            }
            _ => {}
        }
    }
    let acts = plan.at_iteration(mask, Region::BODY, zero, &mut first);
    plan.require(acts, if plan.is_invariant(mask) { Retry::Never } else { Retry::Later });
    Some(())
}

/// The body's loads that the values need, if the entry can tell what they are in the first iteration.
fn loads_for_first_iteration(plan: &Plan, cx: &Context, values: &[Node]) -> Option<Vec<Node>> {
    let (mut loads, mut work) = (Vec::new(), values.to_vec());
    while let Some(value) = work.pop() {
        for node in plan.expression(&[value]) {
            match plan[node].kind {
                Kind::Phi => work.push(plan.start(node)),
                Kind::Load(_) | Kind::Invariant(_) if may_follow_store(plan, cx, node) => return None,
                Kind::Load(_) if plan.is_invariant(node) || loads.contains(&node) => {}
                // One that is read ahead has lost its mask, and the entry has no such loads.
                Kind::Load(access) if access.reach != Reach::Neighbour && plan.is_true(plan.acting(node)) => {
                    loads.push(node);
                    work.push(plan.address(node));
                }
                Kind::Invariant(_) => {}
                _ if plan[node].kind.floats() => {}
                _ => return None,
            }
        }
    }
    Some(loads)
}

/// Whether a store earlier in the iteration may change what the load reads. The entry tests for that too late.
fn may_follow_store(plan: &Plan, cx: &Context, load: Node) -> bool {
    let place = |node: Node| cx.env.analyses.place(plan[node].origin?);
    let mut stores = plan.placed().into_iter().filter(|&node| plan[node].kind.writes());
    stores.any(|store| place(store) < place(load) && cx.may_alias(plan, store, load))
}
