//! The plan as a graph.
//!
//! - Operands are not erased, and use lists agree with them both ways.
//! - A placed recipe is listed once, by its own region; any other is not listed.
//! - A nested region and the recipe that runs it name each other.
//! - A region has one exit: its terminator, which comes last.
//! - Each kind of recipe is in a region that can hold it, and is legal at this stage.
//! - Nothing is dead: a store or a way out depends on every recipe.

use super::{Checked, Fault, recipes, section};
use crate::ir::Effects;
use crate::plan::{Cause, Kind, Node, Plan, Region, Status};
use crate::verify::ensure;
use cranelift_entity::SecondaryMap;
use itertools::Itertools;

pub fn check(plan: &Plan) -> Checked {
    check_uses(plan)?;
    check_regions(plan)?;
    for node in recipes(plan) {
        ensure!(is_at_home(plan, node), Fault::at(plan, node, "a region that can hold it"));
        ensure!(is_timely(plan, node), Fault::at(plan, node, "a recipe that is legal at this stage"));
    }
    check_live(plan)
}

fn check_uses(plan: &Plan) -> Checked {
    let mut users = SecondaryMap::<Node, Vec<Node>>::new();
    for node in recipes(plan) {
        for (index, &arg) in plan[node].args.iter().enumerate() {
            ensure!(plan[arg].status != Status::Erased, Fault::in_operand(plan, node, index, "a recipe that exists"));
            users[arg].push(node);
        }
    }
    for node in recipes(plan) {
        ensure!(
            plan[node].users.iter().sorted().eq(&users[node]),
            Fault::at(plan, node, &format!("the users [{}]", users[node].iter().format(", ")))
        );
    }
    Ok(())
}

fn check_regions(plan: &Plan) -> Checked {
    let mut homes = SecondaryMap::<Node, Vec<Region>>::new();
    plan.regions.iter().for_each(|(region, data)| data.nodes.iter().for_each(|&node| homes[node].push(region)));
    for (node, recipe) in &plan.recipes {
        let expected = Vec::from_iter((recipe.status == Status::Placed).then_some(recipe.region));
        ensure!(homes[node] == expected, Fault::at(plan, node, &format!("to be listed by {expected:?}")));
    }
    for node in recipes(plan) {
        let home = &plan[plan[node].region];
        let is_run = home.owner.map_or(plan[node].region <= Region::RESUME, |owner| {
            plan[owner].status == Status::Placed && plan[owner].kind.region() == Some(plan[node].region)
        });
        ensure!(is_run, Fault::at(plan, node, "a region that some recipe runs"));
        let Some(region) = plan[node].kind.region() else { continue };
        ensure!(
            plan[region].owner == Some(node) && plan[region].depth == home.depth.saturating_add(1),
            Fault::at(plan, node, "to own its region, which is one level deeper")
        );
        let terminator = match plan[node].kind {
            Kind::Loop(_) => Some(Kind::Repeat),
            Kind::Selection(..) => Some(Kind::Yield),
            _ => None,
        };
        check_exit(plan, region, terminator)?;
    }
    check_exit(plan, Region::ENTRY, None)?;
    check_exit(plan, Region::BODY, None)?;
    check_exit(plan, Region::RESUME, Some(Kind::Resume))
}

fn check_exit(plan: &Plan, region: Region, terminator: Option<Kind>) -> Checked {
    let mut kinds = plan[region].nodes.iter().map(|&node| &plan[node].kind);
    if let Some(terminator) = terminator {
        ensure!(kinds.next_back() == Some(&terminator), Fault(format!("{region} should end in `{terminator}`")));
    }
    let early = kinds.position(|kind| matches!(kind, Kind::Repeat | Kind::Yield | Kind::Resume));
    early.map_or(Ok(()), |place| Err(Fault::at(plan, plan[region].nodes[place], "to be its region's one terminator")))
}

fn is_at_home(plan: &Plan, node: Node) -> bool {
    use Kind::*;
    let region = plan[node].region;
    let owner = plan[region].owner.map(|owner| &plan[owner].kind);
    let is_in_loop = region == Region::BODY || matches!(owner, Some(Loop(_)));
    match plan[node].kind {
        Op(_) => true,
        State(_) | Width | Require(_) | Cap(_) | TestCaps | Invariant(_) => region == Region::ENTRY,
        Done | Final | Last | Finish | Resume => region == Region::RESUME,
        Induction(own) => own == region && is_in_loop,
        Part(_) => section(plan, node) == Region::BODY,
        Load(_) => region != Region::RESUME,
        Store(_) => region != Region::ENTRY && !matches!(owner, Some(Selection(..))),
        Phi | Call(_) => is_in_loop || matches!(owner, Some(Serial(_))),
        Guard(_) | Loop(_) | Lookup(..) => is_in_loop,
        Active | Repeat => matches!(owner, Some(Loop(_))),
        Yield => matches!(owner, Some(Selection(..))),
        _ => region == Region::BODY,
    }
}

fn is_timely(plan: &Plan, node: Node) -> bool {
    let recipe = &plan[node];
    match recipe.kind {
        _ if (recipe.status == Status::Floating) != (recipe.kind.floats() && !plan.is_scheduled) => false,
        Kind::Previous | Kind::Serial(_) => plan.is_scheduled,
        Kind::Last | Kind::Guard(Cause::Latch) => !plan.is_scheduled,
        Kind::Phi => !plan.is_scheduled || recipe.region != Region::BODY,
        Kind::Guard(_) => !plan.is_scheduled || recipe.region == Region::BODY,
        _ => true,
    }
}

fn check_live(plan: &Plan) -> Checked {
    let has_effect = |&node: &Node| plan[node].kind.effects().intersects(Effects::WRITES | Effects::LEAVES);
    let (mut work, mut live) = (recipes(plan).filter(has_effect).collect_vec(), SecondaryMap::<Node, bool>::new());
    while let Some(node) = work.pop() {
        if !std::mem::replace(&mut live[node], true) {
            let nested = plan[node].kind.region().into_iter().flat_map(|region| &plan[region].nodes);
            work.extend(nested.filter(|&&inner| matches!(plan[inner].kind, Kind::Active | Kind::Repeat | Kind::Yield)));
            work.extend(plan[node].args.iter().chain(&plan[plan[node].region].owner));
        }
    }
    recipes(plan).find(|&node| !live[node]).map_or(Ok(()), |dead| Err(Fault::at(plan, dead, "to be used or erased")))
}
