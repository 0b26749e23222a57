//! Every definition dominates its uses. Regions are straight lines, so that is a matter of scope and order.
//!
//! - An operand is in the user's region or one around it. Loops are closed: a value leaves an inner loop
//!   or a selection only as a part, and the body only as a final value. A serial region is open.
//! - What a recurrence starts from, and what an induction steps by, is fixed in its loop.
//! - The loop does not use a reduction or a selection, which have no value until it ends.
//! - Once the plan is scheduled, an operand comes before its user, except for what a phi or a recall gets next.

use super::{Checked, Fault, owners, recipes, section};
use crate::plan::{Fold, Kind, Node, Plan, Region};
use crate::verify::ensure;
use cranelift_entity::SecondaryMap;

pub fn check(plan: &Plan) -> Checked {
    let mut ranks = SecondaryMap::new();
    [Region::ENTRY, Region::BODY, Region::RESUME]
        .into_iter()
        .fold(0, |next, region| rank(plan, region, next, &mut ranks));
    for node in recipes(plan) {
        for (index, &arg) in plan[node].args.iter().enumerate() {
            let fault = |expected| Fault::in_operand(plan, node, index, expected);
            ensure!(is_visible(plan, arg, node), fault("a value of this region or one around it"));
            let is_fixed = scope(plan, arg) != scope(plan, node);
            ensure!(is_fixed || !must_be_fixed(&plan[node].kind, index), fault("a value that is fixed in the loop"));
            let is_hand_over = matches!(plan[node].kind, Kind::Final | Kind::Part(_));
            ensure!(is_hand_over || !is_only_final(plan, arg), fault("a value that exists while the loop runs"));
            let is_back_edge = matches!(plan[node].kind, Kind::Phi | Kind::Recall(_)) && index == 1;
            ensure!(!plan.is_scheduled || is_back_edge || ranks[arg] < ranks[node], fault("an earlier recipe"));
        }
    }
    Ok(())
}

/// Numbers the recipes as they complete, so an owner after its region. Gives the next number.
fn rank(plan: &Plan, region: Region, first: u32, ranks: &mut SecondaryMap<Node, u32>) -> u32 {
    plan[region].nodes.iter().fold(first, |next, &node| {
        ranks[node] = plan[node].kind.region().map_or(next, |inner| rank(plan, inner, next, ranks));
        ranks[node] + 1
    })
}

/// The outermost region that may use the recipe's value.
fn scope(plan: &Plan, node: Node) -> Region {
    let serial = plan[plan[node].region].owner.filter(|&owner| matches!(plan[owner].kind, Kind::Serial(_)));
    plan[serial.unwrap_or(node)].region
}

fn is_visible(plan: &Plan, value: Node, user: Node) -> bool {
    let (home, region) = (scope(plan, value), plan[user].region);
    match plan[user].kind {
        Kind::Final | Kind::Last => home == Region::BODY,
        _ if home == Region::ENTRY || home == region => true,
        _ => section(plan, user) == Region::BODY && owners(plan, region).any(|owner| plan[owner].region == home),
    }
}

fn must_be_fixed(kind: &Kind, operand: usize) -> bool {
    use Kind::*;
    match kind {
        Induction(_) | Active => true,
        Phi | Spread(..) | LoadBit(_) | StoreBit(_) | Lookup(..) | Expand(_) | Compress(_) => operand == 0,
        Previous | Scan(_) | Reduce(_) | Carryless(_) => operand != 1,
        Compose(_, distance) => operand < *distance as usize,
        Selection(..) => operand >= 2,
        _ => false,
    }
}

fn is_only_final(plan: &Plan, node: Node) -> bool {
    match plan[node].kind {
        Kind::Part(_) => matches!(plan[plan[node].args[0]].kind, Kind::Selection(..) | Kind::Reduce(Fold::Moment)),
        Kind::Carryless(_) => plan[node].args.len() > 1,
        _ => matches!(plan[node].kind, Kind::Reduce(_)),
    }
}
