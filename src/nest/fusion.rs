//! Makes one loop of two that follow each other over the same iterations, so that they share what both load.

use super::dependence::{Budget, Dependences};
use super::reorder::holder;
use super::tree::{Def, Item, Kind, Loop, Nest, Node, Site, Statement};
use crate::analysis::affine::{Counter, Poly, Var};
use itertools::Itertools;

/// The nest with all loops fused that may be and that have a load in common, if there are any.
pub fn fused(original: &Nest, budget: &Budget) -> Option<Nest> {
    let fuse_one = |nest: &Nest| {
        let mut runs = nest.loops().flat_map(|outer| {
            let places = outer.body.iter().positions(|item| item.as_loop().is_some());
            places.tuple_windows().map(|(first, last)| &outer.body[first..=last])
        });
        Some(runs.find_map(|items| Pair::new(nest, items, budget))?.fuse(nest.clone()))
    };
    std::iter::successors(fuse_one(original), fuse_one).last()
}

struct Pair {
    counters: [Counter; 2],
    /// Loads of the second loop, each with the load of the first that gets the same value.
    twins: Vec<(Node, Node)>,
}

impl Pair {
    /// `items` start and end with a loop. What is between them will come after both.
    fn new(nest: &Nest, items: &[Item], budget: &Budget) -> Option<Self> {
        let [head, between @ .., tail] = items else { return None };
        let (first, second) = head.as_loop().zip(tail.as_loop())?;
        (head.guard == tail.guard && first.low == second.low && first.highs == second.highs).then_some(())?;
        let needed = nest.inputs(std::slice::from_ref(tail));
        let is_free = !between.iter().chain([head]).flat_map(Item::outputs).any(|node| needed.contains(&node));
        (is_free && !nest.defs(items).any(Def::sets_errno)).then_some(())?;

        let ((early, shared), (late, _)) = (nest.sites_in(first.counter), nest.sites_in(second.counter));
        let twins = twins(nest, [first, second], &[&early[..], &late].concat());
        let dependences = Dependences { budget, shared: &shared };
        let overtakes = Poly::from(first.counter) - Var::Twin(second.counter) - 1;
        let passed = nest
            .sites()
            .into_iter()
            .filter(|site| between.iter().any(|item| item.node() == Some(site.node)))
            .collect_vec();
        let keeps_order = |late: &Site| {
            !early.iter().any(|early| dependences.exists(early, late, std::slice::from_ref(&overtakes)))
                && !passed.iter().any(|passed| dependences.exists(passed, late, &[]))
        };
        (!twins.is_empty() && late.iter().all(keeps_order))
            .then_some(Self { counters: [first.counter, second.counter], twins })
    }

    fn fuse(self, mut nest: Nest) -> Nest {
        let [first, second] = self.counters;
        nest.substitute(Var::Counter(second), &first.into());
        let (body, place) = holder(&mut nest.body, second).expect("the loop is in the nest");
        let Statement::Loop(gone) = body.remove(place).statement else { unreachable!("it is a loop") };
        let both = nest.loop_mut(first);
        both.body.extend(gone.body);
        both.carried.extend(gone.carried);
        for arg in nest.nodes.values_mut().flat_map(|def| &mut def.args) {
            *arg = self.twins.iter().find(|twin| twin.0 == *arg).map_or(*arg, |twin| twin.1);
        }
        nest.prune();
        nest
    }
}

/// Among the loads that each iteration makes, from arrays that neither loop writes.
fn twins(nest: &Nest, [first, second]: [&Loop; 2], sites: &[Site]) -> Vec<(Node, Node)> {
    let is_read_only = |def: &Def| {
        !sites.iter().any(|site| site.access.writes && site.access.place().array == def.accesses[0].place().array)
    };
    let loads = |of: &Loop| {
        let certain = of.body.iter().filter(|item| item.guard.is_empty()).filter_map(Item::node);
        certain.filter(|&node| nest.nodes[node].kind == Kind::Load && is_read_only(&nest.nodes[node])).collect_vec()
    };
    let are_twins = |&(late, early): &(Node, Node)| {
        let (late, early) = (&nest.nodes[late], &nest.nodes[early]);
        let address = late.accesses[0].address.substitute(Var::Counter(second.counter), &first.counter.into());
        late.ty == early.ty && address == early.accesses[0].address
    };
    loads(second).into_iter().cartesian_product(loads(first)).filter(are_twins).collect()
}
