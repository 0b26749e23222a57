//! Puts copies of an inner loop's body in its place, where it is known or assumed to end within a few.

use crate::ir::{BinOp, Emit, IntPred, Op, Type};
use crate::plan::{Cause, Kind, Mapping, Node, Plan, Region, Shapes};
use crate::vectorize::context::Context;
use itertools::Itertools;

/// A search within a search is followed for this many steps, after which a false start is rare even in text.
const MATCHED_STEPS: u32 = 3;

/// What happens after the last copy.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// Each lane that enters runs all copies, and then leaves.
    Counted,
    /// A lane may leave after any copy. One that would go on is a rare case.
    Assumed,
}

pub fn innermost_loops(plan: &Plan) -> Vec<Node> {
    let is_innermost = |&node: &Node| match plan[node].kind {
        Kind::Loop(region) => plan[region].nodes.iter().all(|&inner| plan[inner].kind.region().is_none()),
        _ => false,
    };
    plan[Region::BODY].nodes.iter().copied().filter(is_innermost).collect()
}

/// Removes an inner loop that the assumptions keep all lanes out of. Returns whether there was one.
pub fn drop_unentered(plan: &mut Plan) -> bool {
    let unentered = innermost_loops(plan).into_iter().find(|&owner| plan.is_zero(plan.acting(owner)));
    let Some(owner) = unentered else { return false };
    // One copy of each store, with a false mask, shows the verifier that it may go.
    let stores = plan.find(Kind::writes).into_iter().any(|store| plan.outermost(store) == owner);
    unroll(plan, owner, stores.into(), End::Counted);
    true
}

/// Assumes that an inner loop seldom goes round, if it stands in the way and looks brief. Returns whether it did.
pub fn assume_brief(plan: &mut Plan, _: &Context) -> bool {
    let loops = innermost_loops(plan);
    let Some((owner, copies)) = loops.into_iter().find_map(|owner| Some((owner, brief_count(plan, owner)?))) else {
        return false;
    };
    unroll(plan, owner, copies, End::Assumed);
    true
}

fn brief_count(plan: &Plan, owner: Node) -> Option<u32> {
    let region = plan[owner].kind.region()?;
    let (again, inside) = (plan.goes_on(region), &plan[region].nodes);
    let guards = plan.find(|kind| matches!(kind, Kind::Guard(Cause::Exit | Cause::Latch)));
    let conditions = plan.conjuncts(again, true);
    let is_match = |&(test, value): &(Node, bool)| {
        matches!(plan.comparison(test, value), Some((IntPred::Eq, ..)))
            && plan.inputs(test).iter().any(|input| inside.contains(input))
    };
    // Zero is the one value that comes in long runs, in sparse data as in a table of the bytes that need no escape.
    let skips_zeros = |&(test, value): &(Node, bool)| {
        plan.comparison(test, value).is_some_and(|(pred, _, other)| pred == IntPred::Eq && plan.is_zero(other))
    };
    // A number that takes more bits in each step is soon full.
    let is_shift =
        |node: Node| matches!(plan.op(node), Some((Op::Binary(BinOp::Shl), _))) && plan[node].region == region;
    let gathers_bits = || plan.expression(&plan[plan.terminator(region)].args[1..]).into_iter().any(is_shift);
    let addresses =
        plan.find(|kind| kind.access().is_some()).into_iter().map(|access| plan.address(access)).collect_vec();
    let dependents = plan.dependents(owner);
    let is_cursor =
        |&node: &Node| plan[node].kind == Kind::Phi && plan[node].region == Region::BODY && dependents.contains(&node);
    let has_match = conditions.iter().any(is_match);
    let copies = if plan.expression(&addresses).iter().any(is_cursor) {
        (has_match && !conditions.iter().any(skips_zeros) || gathers_bits()).then_some(1)?
    } else {
        let is_search = guards.iter().any(|guard| inside.contains(guard) || dependents.contains(guard));
        (has_match && (is_search || addresses.iter().any(|&address| slides(plan, address, region))))
            .then_some(MATCHED_STEPS)?
    };
    (!inside.iter().any(|&node| plan[node].kind.writes()) && !Shapes::new(plan).is_uniform_loop(plan, region))
        .then_some(copies)
}

/// Whether the inner loop walks a window that moves on by one element in each iteration of the outer one.
fn slides(plan: &Plan, address: Node, region: Region) -> bool {
    plan[address].kind == Kind::Induction(region) && {
        let start = plan.start(address);
        plan[start].kind == Kind::Induction(Region::BODY) && plan.step(start) == plan.step(address)
    }
}

/// Needs a loop of the body with no other in it, which has its `Active` unless it is counted.
pub fn unroll(plan: &mut Plan, owner: Node, copies: u32, end: End) {
    let region = plan[owner].kind.region().expect("the recipe is a loop");
    let (nodes, repeat) = (plan[region].nodes.clone(), plan[plan.terminator(region)].args.clone());
    let inductions =
        plan.slice(&nodes).into_iter().filter(|&node| plan[node].kind == Kind::Induction(region)).collect_vec();
    let phis = nodes.iter().copied().filter(|&node| plan[node].kind == Kind::Phi).collect_vec();
    let mut carried = phis.iter().map(|&phi| plan.start(phi)).collect_vec();
    let (mut active, mut results) =
        (plan.acting(owner), repeat[1..].iter().map(|&value| plan.poison(plan[value].ty)).collect_vec());
    for copy in 0..copies {
        let mut mapping: Mapping = phis.iter().copied().zip(carried).collect();
        let count = plan.int(Type::I32, copy);
        for &induction in &inductions {
            let [start, step] = plan.args(induction);
            mapping.insert(induction, plan.stepped(start, step, count));
        }
        mapping.extend(nodes.iter().filter(|&&node| plan[node].kind == Kind::Active).map(|&node| (node, active)));
        for &node in &nodes {
            if !matches!(plan[node].kind, Kind::Phi | Kind::Active | Kind::Repeat) {
                let args =
                    plan[node].args.clone().into_iter().map(|arg| plan.substitute(arg, &mut mapping)).collect_vec();
                let (place, kind) = (plan.position(owner), plan[node].kind.clone());
                mapping.insert(node, plan.insert_like(node, Region::BODY, place, kind, &args));
            }
        }
        carried = phis.iter().map(|&phi| plan.substitute(plan.next(phi), &mut mapping)).collect();
        for (result, &value) in results.iter_mut().zip(&repeat[1..]) {
            let value = plan.substitute(value, &mut mapping);
            *result = if end == End::Counted { value } else { plan.select(active, value, *result) };
        }
        if end == End::Assumed {
            let again = plan.substitute(repeat[0], &mut mapping);
            active = plan.and_then(active, again);
        }
    }
    if end == End::Assumed {
        plan.insert_before(owner, Kind::Guard(Cause::Rare), Type::VOID, &[active]);
    }
    let result = |&part: &Node| {
        if let Kind::Part(index) = plan[part].kind { Some((part, results[index as usize])) } else { None }
    };
    let mapping = plan[owner].users.iter().filter_map(result).collect();
    plan.substitute_all(mapping);
    nodes.into_iter().chain([owner]).for_each(|node| plan.erase(node));
}
