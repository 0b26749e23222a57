//! Orders the plan by its dependences, and places the floating recipes.
//!
//! Each recipe of the body runs for all lanes before the next one starts. A cycle of dependences cannot,
//! so it is broken by having few enough lanes, or else becomes a `Serial` region.

use super::recurrences::associative::operation;
use crate::ir::{Effects, Type};
use crate::plan::{Feature, Kind, Limit, Node, Plan, Reach, Region, Status};
use crate::vectorize::{Reason, Refusal, context::Context};
use itertools::{Itertools, iproduct};
use petgraph::{Direction, algo::kosaraju_scc, graphmap::DiGraphMap};
use std::collections::BTreeSet;

/// A dependence at a shorter distance is kept by a serial region, not by a narrower block.
const MIN_LANES: u64 = 4;

/// An edge's weight is the most lanes for which it may be ignored.
type Graph = DiGraphMap<Node, u64>;

pub fn schedule(plan: &mut Plan, _: &Context) -> Result<(), Refusal> {
    let whole = dependence_graph(plan);
    let in_cycles = |lanes| cycles(&restrict(&whole, lanes)).iter().map(Vec::len).sum::<usize>();
    let least = MIN_LANES.max(plan.min_lanes.into());
    let limits = whole.all_edges().map(|edge| *edge.2).filter(|&distance| distance >= least).chain([u64::MAX]);
    let lanes = limits.sorted().dedup().min_by_key(|&lanes| (in_cycles(lanes), !lanes)).unwrap_or(u64::MAX);
    plan.max_lanes = plan.max_lanes.min(lanes.try_into().unwrap_or(u32::MAX));
    let graph = restrict(&whole, lanes);
    let cycles = cycles(&graph);
    if let Some(cycle) = cycles.iter().find(|cycle| cycle.iter().any(|&node| needs_all_lanes(&plan[node].kind))) {
        return Err(cause_of_cycle(plan, cycle));
    }
    let is_backward = |(a, b, _): (Node, Node, &u64)| {
        plan[a].kind.access().and(plan[b].kind.access()).is_some() && plan.position(a) > plan.position(b)
    };
    if graph.all_edges().any(is_backward) {
        plan.features.insert(Feature::Reordering);
    }

    order_entry(plan);
    let program = plan[Region::BODY].nodes.clone();
    let is_early = |&node: &Node| {
        matches!(plan[node].kind, Kind::Guard(_))
            || plan[node].kind.access().is_some_and(|access| access.reach != Reach::Certain)
    };
    let (early, late): (Vec<_>, Vec<_>) = program.iter().copied().partition(is_early);
    let mut placer = Placer { plan, graph, cycles, program, seen: BTreeSet::new() };
    placer.place_region(Region::ENTRY);
    early.into_iter().chain(late).for_each(|node| placer.place_after_predecessors(node));
    placer.place_region(Region::RESUME);
    plan.is_scheduled = true;
    Ok(())
}

/// On the recipes of the body itself, each of which stands for its nested region too.
fn dependence_graph(plan: &Plan) -> Graph {
    let mut graph = Graph::new();
    let is_in_loop = |node: &Node| !matches!(plan[*node].region, Region::ENTRY | Region::RESUME);
    let mut add = |before: Node, after: Node, distance: u64| {
        let (from, to) = (plan.outermost(before), plan.outermost(after));
        let is_internal = from == to && distance == 0 && (before != from || after != to);
        if is_in_loop(&before) && is_in_loop(&after) && !is_internal {
            graph.add_edge(from, to, graph.edge_weight(from, to).map_or(distance, |&known| distance.min(known)));
        }
    };
    for node in plan.slice(&plan.within(Region::BODY)) {
        operands_in_block(plan, node).iter().for_each(|&arg| add(arg, node, 0));
    }
    plan.memory
        .dependences(plan)
        .into_iter()
        .for_each(|dependence| add(dependence.before, dependence.after, dependence.distance));
    for (guard, node) in iproduct!(plan.find(|kind| matches!(kind, Kind::Guard(_))), plan.within(Region::BODY)) {
        let (kind, cancels) = (&plan[node].kind, matches!(plan[guard].kind, Kind::Guard(cause) if cause.cancels()));
        let must_wait = match kind.access().map_or(Reach::Certain, |access| access.reach) {
            Reach::Certain => kind.effects().contains(Effects::TRAPS),
            Reach::Page | Reach::FirstFault => plan.position(guard) < plan.position(node),
            Reach::Object | Reach::Neighbour => false,
        };
        // A detour leaves garbage in its lane, which must not become an address, a mask or an argument.
        let may_see_garbage = || {
            let is_carried = || plan.slice(&[node]).iter().any(|&other| plan[other].kind.is_recurrence());
            !plan.is_plain_load(node) && (!plan.slice(&[guard]).contains(&node) || is_carried())
        };
        if kind.writes() || must_wait && (cancels || may_see_garbage()) {
            add(guard, node, 0);
        }
    }
    for &endless in plan.endless.iter().filter(|&&node| plan[node].status == Status::Placed) {
        let later = plan[Region::BODY]
            .nodes
            .iter()
            .filter(|&&node| node != endless && plan[node].kind.effects().contains(Effects::TRAPS));
        let needed = plan.slice(&[&plan.endless[..], &plan.find(|kind| matches!(kind, Kind::Guard(_)))].concat());
        later.filter(|node| !needed.contains(node)).for_each(|&node| add(endless, node, 0));
    }
    // A neighbour is safe once the load that leads it is.
    let loads = |reach| plan.find(|kind| kind.access().is_some_and(|access| access.reach == reach));
    let leaders =
        iproduct!(loads(Reach::Page), loads(Reach::Neighbour)).filter(|&(a, b)| plan.position(a) < plan.position(b));
    leaders.for_each(|(leader, neighbour)| add(leader, neighbour, 0));
    graph
}

/// A recall's value is that of the block before.
fn operands_in_block(plan: &Plan, node: Node) -> &[Node] {
    let args = &plan[node].args;
    if matches!(plan[node].kind, Kind::Recall(_)) { &args[..1] } else { args }
}

fn restrict(graph: &Graph, lanes: u64) -> Graph {
    graph.all_edges().filter(|edge| *edge.2 < lanes).collect()
}

fn cycles(graph: &Graph) -> Vec<Vec<Node>> {
    kosaraju_scc(graph).into_iter().filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0])).collect()
}

fn needs_all_lanes(kind: &Kind) -> bool {
    match kind {
        Kind::Load(access) => access.reach.may_leave_object(),
        _ => !matches!(kind, Kind::Op(_) | Kind::Phi | Kind::Store(_) | Kind::Call(_)),
    }
}

/// Why part of a scheduled plan runs one lane at a time, which is the likely cause if the plan does not pay.
pub fn why_serial(plan: &Plan) -> Option<Refusal> {
    let regions =
        plan.find(|kind| matches!(kind, Kind::Serial(_))).into_iter().rev().filter_map(|node| plan[node].kind.region());
    regions
        .map(|region| cause_of_cycle(plan, &plan[region].nodes))
        .min_by_key(|cause| cause.reason == Reason::Recurrence)
}

fn cause_of_cycle(plan: &Plan, cycle: &[Node]) -> Refusal {
    let find = |test: &dyn Fn(&Kind) -> bool| cycle.iter().copied().filter(|&node| test(&plan[node].kind)).min();
    let store = find(&|kind| kind.writes() || matches!(kind, Kind::Loop(_)));
    let is_ordered =
        |&&phi: &&Node| plan[phi].kind == Kind::Phi && plan[phi].ty.is_float() && operation(plan, phi).is_some();
    match (store, find(&|kind| matches!(kind, Kind::Guard(_)))) {
        (Some(_), Some(guard)) => Reason::ExitAfterStore.at(plan[guard].origin),
        (None, Some(guard)) => Reason::Speculation.at(plan[guard].origin),
        (Some(store), None) if find(&Kind::is_recurrence).is_none() => Reason::Dependence.at(plan[store].origin),
        _ if let Some(&sum) = cycle.iter().find(is_ordered) => Reason::FloatOrder.at(plan[plan.next(sum)].origin),
        _ => Reason::Recurrence.at(find(&|kind| matches!(kind, Kind::Op(_))).and_then(|node| plan[node].origin)),
    }
}

/// Puts first what is needed to see that the loop is too short, and tests the caps after that and at the end.
fn order_entry(plan: &mut Plan) {
    let entry = plan[Region::ENTRY].nodes.clone();
    let ends = entry.iter().copied().filter(|&node| plan[node].kind == Kind::Cap(Limit::End));
    let mut first = Vec::from_iter(ends.min_by_key(|&cap| plan.slice(&[cap]).len()));
    let needed = plan.slice(&first);
    let may_trap = |node: &Node| {
        needed.contains(node) && plan[*node].kind.access().is_some_and(|access| access.reach != Reach::Object)
    };
    let before_loads = &entry[..entry.iter().rposition(may_trap).unwrap_or(0)];
    first.extend(before_loads.iter().filter(|&&node| matches!(plan[node].kind, Kind::Require(_))));
    let first = plan.slice(&first);
    for nodes in <[Vec<_>; 2]>::from(entry.into_iter().partition(|node| first.contains(node))) {
        if !nodes.is_empty() {
            nodes.into_iter().for_each(|node| plan.move_to_end(node, Region::ENTRY));
            plan.append(Region::ENTRY, Kind::TestCaps, Type::VOID, &[]);
        }
    }
}

struct Placer<'a> {
    plan: &'a mut Plan,
    graph: Graph,
    cycles: Vec<Vec<Node>>,
    /// The body's placed recipes in the order of the code.
    program: Vec<Node>,
    seen: BTreeSet<Node>,
}

impl Placer<'_> {
    fn place_after_predecessors(&mut self, node: Node) {
        if self.seen.contains(&node) {
            return;
        }
        let cycle = self.cycles.iter().find(|cycle| cycle.contains(&node)).cloned();
        let group = cycle.clone().unwrap_or(vec![node]);
        self.seen.extend(&group);
        let predecessors =
            group.iter().flat_map(|&member| self.graph.neighbors_directed(member, Direction::Incoming)).collect_vec();
        predecessors.into_iter().for_each(|other| self.place_after_predecessors(other));
        match cycle {
            Some(cycle) => self.place_serial(&cycle),
            None => {
                if self.plan[node].kind == Kind::Phi {
                    self.plan.recipes[node].kind = Kind::Previous;
                    let is_used = self.plan[node].users.iter().any(|&user| self.plan[user].kind != Kind::Final);
                    self.plan.features.extend(is_used.then_some(Feature::DelayedValue));
                }
                self.place(node);
            }
        }
    }

    fn place_serial(&mut self, cycle: &[Node]) {
        let region = self.plan.new_region(Region::BODY);
        cycle
            .iter()
            .filter(|&&node| self.plan[node].status == Status::Floating)
            .copied()
            .collect_vec()
            .into_iter()
            .for_each(|node| self.plan.recipes[node].region = region);
        let (phis, others): (Vec<_>, Vec<_>) = self
            .program
            .iter()
            .filter(|node| cycle.contains(node))
            .partition(|&&node| self.plan[node].kind == Kind::Phi);
        phis.into_iter().chain(others).for_each(|node| self.plan.move_to_end(node, region));
        self.place_region(region);
        self.plan.append(Region::BODY, Kind::Serial(region), Type::VOID, &[]);
        if self.plan[region]
            .nodes
            .iter()
            .any(|&node| self.plan[node].users.iter().any(|&user| self.plan[user].region == Region::BODY))
        {
            self.plan.features.insert(Feature::SerialPart);
        }
    }

    /// Keeps the order of the region's placed recipes.
    fn place_region(&mut self, region: Region) {
        let nodes = self.plan[region].nodes.clone();
        let (phis, mut others): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|&node| self.plan[node].kind == Kind::Phi);
        let repeat = others.pop_if(|node| self.plan[*node].kind == Kind::Repeat);
        phis.iter().for_each(|&phi| self.plan.move_to_end(phi, region));
        others.into_iter().for_each(|node| self.place(node));
        phis.into_iter().for_each(|phi| self.place_operands(phi));
        repeat.into_iter().for_each(|node| self.place(node));
    }

    fn place(&mut self, node: Node) {
        self.place_operands(node);
        self.plan[node].kind.region().into_iter().for_each(|region| self.place_region(region));
        self.plan.move_to_end(node, self.plan[node].region);
    }

    fn place_operands(&mut self, node: Node) {
        for arg in operands_in_block(self.plan, node).to_vec() {
            if self.plan[arg].status == Status::Floating {
                self.place(arg);
            }
        }
    }
}
