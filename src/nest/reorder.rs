//! Changes to the tree that bring a nest into the form that blocks need: sums innermost, and in registers.

use super::dependence::{Budget, Dependences, earlier, later};
use super::tree::{Carried, Condition, Def, Guard, Item, Kind, Loop, Nest, Node, Site, Statement};
use crate::analysis::affine::{Counter, Poly, Var, is_empty};
use itertools::Itertools;

/// Enough for a stencil of nine points.
const MAX_SKEW: i128 = 2;

/// Makes the counter of `for j in i..n` run from `i`, not from 0, so that subscripts name one counter each.
pub fn rebase_triangles(nest: &mut Nest) {
    let mentions = |nest: &Nest| {
        let accesses = nest.nodes.values().flat_map(|def| &def.accesses);
        accesses.flat_map(|access| access.address.polys()).flat_map(Poly::counters).count()
    };
    for counter in nest.counters.keys() {
        let outer = nest.loop_mut(counter).highs.iter().flat_map(Poly::counters).unique().collect_vec();
        for (other, sign) in outer.into_iter().cartesian_product([1, -1]) {
            let mut trial = nest.clone();
            trial.shift(counter, &(Poly::from(other) * sign));
            if mentions(&trial) < mentions(nest) {
                *nest = trial;
            }
        }
    }
}

/// The nest with the loops in `lanes` shifted ever further against each other, so that each lane lags the one before.
pub fn wavefronts(nest: &Nest, lanes: Counter) -> impl Iterator<Item = Nest> {
    (1..=MAX_SKEW).map(move |skew| {
        let mut skewed = nest.clone();
        let inner = nest.find(lanes).body.iter().filter_map(Item::as_loop);
        for counter in inner.map(|inner| inner.counter) {
            let lag = Poly::from(lanes) * skew;
            skewed.shift(counter, &lag);
            skewed.loop_mut(counter).lag = lag;
        }
        skewed
    })
}

/// A loop's first iteration, and the limits that it stays below.
type Bounds = (Poly, Vec<Poly>);

/// For `inner` outside and `outer` inside, with the same points. What `guard` says of `outer` has to follow from the bounds.
fn exchanged_bounds(outer: &Loop, inner: &Loop, guard: &Guard, around: &[Poly]) -> Option<[Bounds; 2]> {
    let both = outer.constraints().chain(inner.constraints()).collect_vec();
    let mut tests = guard.iter().filter(|condition| !condition.ignores(&[outer.counter]));
    tests.all(|test| test.affine().is_some_and(|test| follows(test, &[around, &both].concat()))).then_some(())?;
    let (lows, highs) = limits(outer.counter, &both)?;
    let meetings = lows.iter().cartesian_product(&highs).map(|(low, high)| high.clone() - low - 1);
    let shadow = both.iter().filter(|poly| !poly.mentions(outer.counter)).cloned().chain(meetings).collect_vec();
    let (outside_lows, outside_highs) = limits(inner.counter, &shadow)?;
    // A loop has one start, which has to be the greatest.
    let greatest = |lows: &[Poly], known: &[Poly]| {
        lows.iter().find(|&low| lows.iter().all(|other| follows(&(low.clone() - other), known))).cloned()
    };
    let outside_low = greatest(&outside_lows, around)?;
    let known = [around, &[Poly::from(inner.counter) - &outside_low]].concat();
    Some([(outside_low, outside_highs), (greatest(&lows, &known)?, highs)])
}

/// Whether `poly` is not negative where none of `known` is.
fn follows(poly: &Poly, known: &[Poly]) -> bool {
    is_empty(&[known, &[poly.clone() * -1 - 1]].concat())
}

/// What the constraints say that the counter is at least, and that it is below.
fn limits(counter: Counter, constraints: &[Poly]) -> Option<(Vec<Poly>, Vec<Poly>)> {
    let (mut lows, mut highs) = (Vec::new(), Vec::new());
    for poly in constraints.iter().filter(|poly| poly.mentions(counter)).sorted().dedup() {
        match poly.step(counter).as_constant()? {
            1 => lows.push(Poly::from(counter) - poly),
            -1 => highs.push(poly.clone() + counter + 1),
            _ => return None,
        }
    }
    (!highs.is_empty()).then_some((lows, highs))
}

pub struct Reorderer<'a> {
    pub nest: Nest,
    pub budget: &'a Budget,
}

impl Reorderer<'_> {
    fn inner_first(&self) -> Vec<Counter> {
        self.nest.loops().rev().map(|inner| inner.counter).collect()
    }

    /// Keeps in registers what each loop stores and loads again.
    pub fn promote_all(&mut self) {
        self.inner_first().into_iter().for_each(|counter| self.promote(counter));
    }

    /// Moves each loop that only accumulates below the loops that run over what it accumulates into.
    pub fn sink_sums(&mut self) -> bool {
        let mut has_moved = false;
        for counter in self.inner_first() {
            while self.accumulates(counter) && self.interchange(counter) {
                has_moved = true;
            }
            self.promote(counter);
        }
        has_moved
    }

    /// Whether the loop stores only to cells that its last inner loop chooses and it does not.
    fn accumulates(&self, sum: Counter) -> bool {
        let Some(inner) = self.nest.find(sum).body.last().and_then(Item::as_loop) else { return false };
        let is_cell = |site: &Site| !site.access.address.mentions(sum) && site.access.address.mentions(inner.counter);
        self.nest.sites_in(sum).0.iter().filter(|site| site.access.writes).all(is_cell)
    }

    /// The bounds that the inner loop and the outer one have in each other's place.
    fn may_interchange(&self, outer: &Loop) -> Option<[Bounds; 2]> {
        let (last, before) = outer.body.split_last()?;
        let (inner, sum) = (last.as_loop()?, outer.counter);
        let only_computes = |item: &Item| item.node().is_some_and(|node| !self.nest.nodes[node].writes());
        (outer.carried.is_empty() && inner.carried.is_empty() && before.iter().all(only_computes)).then_some(())?;
        let (sites, shared) = self.nest.sites_in(sum);
        (!self.nest.defs(&outer.body).any(Def::sets_errno)).then_some(())?;
        let dependences = Dependences { budget: self.budget, shared: &shared };
        let is_reversed =
            |(a, b): (&Site, &Site)| match a.loops.contains(&inner.counter) && b.loops.contains(&inner.counter) {
                true => dependences.exists(a, b, &[earlier(sum), later(inner.counter)]),
                // A load between the loops is repeated in each iteration of the inner one.
                false => dependences.exists(a, b, &[]),
            };
        (!sites.iter().cartesian_product(&sites).any(is_reversed)).then_some(())?;
        let around = shared.iter().flat_map(|&counter| self.nest.find(counter).constraints()).collect_vec();
        exchanged_bounds(outer, inner, &last.guard, &around)
    }

    /// Moves a loop below the one inside it, if the dependences allow that.
    pub fn interchange(&mut self, counter: Counter) -> bool {
        let Some(bounds) = self.may_interchange(self.nest.find(counter)) else { return false };
        let (body, place) = holder(&mut self.nest.body, counter).expect("the loop is in the nest");
        let Item { guard: outer_guard, statement: Statement::Loop(mut sum) } = body.remove(place) else {
            unreachable!()
        };
        let Some(Item { mut guard, statement: Statement::Loop(mut over) }) = sum.body.pop() else { unreachable!() };
        sum.body.iter_mut().for_each(|item| item.guard.retain(|condition| !guard.contains(condition)));
        guard.retain(|condition| condition.ignores(&[counter]));
        [(over.low, over.highs), (sum.low, sum.highs)] = bounds;
        sum.body.append(&mut over.body);
        over.body = vec![Item { guard: Guard::new(), statement: Statement::Loop(sum) }];
        body.insert(place, Item { guard: [outer_guard, guard].concat(), statement: Statement::Loop(over) });
        true
    }

    fn promote(&mut self, counter: Counter) {
        let is_steady = |item: &&Item| item.guard.iter().all(|condition| condition.ignores(&[counter]));
        let steady = self
            .nest
            .find(counter)
            .body
            .iter()
            .filter(is_steady)
            .filter_map(|item| Some((item.node()?, item.guard.clone())))
            .collect_vec();
        for (place, (store, guard)) in steady.iter().enumerate() {
            if self.nest.nodes[*store].kind != Kind::Store {
                continue;
            }
            for (load, _) in steady[..place].iter().filter(|load| load.1 == *guard) {
                if self.reads_back(counter, *load, *store) {
                    self.forward(counter, *load, *store, guard);
                }
            }
            let is_fixed = !self.nest.nodes[*store].accesses[0].address.mentions(counter);
            if is_fixed && !self.meets_another(counter, *store, *store) {
                self.sink(counter, *store, guard);
            }
        }
    }

    /// Whether any access in the loop but that of `except` depends on the node's, or the other way round.
    fn meets_another(&self, counter: Counter, node: Node, except: Node) -> bool {
        let (sites, shared) = self.nest.sites_in(counter);
        let dependences = Dependences { budget: self.budget, shared: &shared };
        let own = sites.iter().find(|site| site.node == node).expect("the access is in the loop");
        sites.iter().any(|site| site.node != except && dependences.exists(own, site, &[]))
    }

    /// Whether the load gets what the store wrote one iteration before.
    fn reads_back(&self, counter: Counter, load: Node, store: Node) -> bool {
        let (read, written) = (&self.nest.nodes[load], &self.nest.nodes[store]);
        read.kind == Kind::Load
            && read.ty == self.nest.nodes[written.args[0]].ty
            && read.accesses[0].is_at(counter, &(Poly::from(counter) + 1), &written.accesses[0])
            && !self.meets_another(counter, load, store)
    }

    fn forward(&mut self, counter: Counter, load: Node, store: Node, guard: &Guard) {
        let (var, low, ty) = (Var::Counter(counter), self.nest.find(counter).low.clone(), self.nest.nodes[load].ty);
        let mut first = std::mem::replace(&mut self.nest.nodes[load], Def::new(Kind::Carried, ty, &[]));
        first.accesses[0].substitute(var, &low);
        let (start, after) = (self.nest.nodes.push(first), self.nest.nodes.push(Def::new(Kind::Carried, ty, &[])));
        let next = self.nest.nodes[store].args[0];
        let inner = self.nest.loop_mut(counter);
        inner.body.retain(|item| item.node() != Some(load));
        inner.carried.push(Carried { start, inside: load, next, after });
        self.put_beside(counter, 0, start, guard);
    }

    fn sink(&mut self, counter: Counter, store: Node, guard: &Guard) {
        let next = self.nest.nodes[store].args[0];
        let known =
            self.nest.find(counter).carried.iter().find(|carried| carried.next == next).map(|carried| carried.after);
        self.nest.nodes[store].args[0] = known.unwrap_or_else(|| {
            let ty = self.nest.nodes[next].ty;
            let [start, inside, after] =
                [Kind::Poison, Kind::Carried, Kind::Carried].map(|kind| self.nest.nodes.push(Def::new(kind, ty, &[])));
            self.nest.loop_mut(counter).carried.push(Carried { start, inside, next, after });
            after
        });
        self.nest.loop_mut(counter).body.retain(|item| item.node() != Some(store));
        self.put_beside(counter, 1, store, guard);
    }

    /// Puts an access that had this guard in the loop just before (0) or after (1) it, for when the loop runs at all.
    fn put_beside(&mut self, counter: Counter, side: usize, node: Node, guard: &Guard) {
        let (body, place) = holder(&mut self.nest.body, counter).expect("the loop is in the nest");
        let inner = body[place].as_loop().expect("it is a loop");
        let runs = inner.highs.iter().map(|high| high.clone() - &inner.low - 1);
        let runs = runs.filter(|poly| poly.as_constant().is_none_or(|constant| constant < 0)).map(Condition::Affine);
        let guard = body[place].guard.iter().cloned().chain(runs).chain(guard.iter().cloned()).collect();
        body.insert(place + side, Item { guard, statement: Statement::Node(node) });
    }
}

/// The body that holds a loop, and its place there.
pub(super) fn holder(items: &mut Vec<Item>, counter: Counter) -> Option<(&mut Vec<Item>, usize)> {
    if let Some(place) = items.iter().position(|item| item.as_loop().is_some_and(|inner| inner.counter == counter)) {
        return Some((items, place));
    }
    items.iter_mut().find_map(|item| match &mut item.statement {
        Statement::Loop(inner) => holder(&mut inner.body, counter),
        _ => None,
    })
}
