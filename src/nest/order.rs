//! Whether the dependences allow the order that `block` describes, and which accesses may leave that order.

use super::block::{Band, Block, Kernel, Relay};
use super::cost::data_type;
use super::dependence::{Budget, Dependences, apart, earlier, later, within};
use super::tree::{Kind, Node, Site};
use crate::analysis::affine::{Counter, Poly, Var};
use itertools::{Itertools, iproduct};
use std::cmp::Ordering;

/// Each iteration of a relay's delay takes registers.
const MAX_DELAY: u32 = 3;

pub struct Order<'a> {
    band: Band<'a>,
    sites: Vec<Site<'a>>,
    /// The loops around the block.
    around: Vec<Counter>,
    budget: &'a Budget,
}

impl<'a> Order<'a> {
    pub fn new(band: Band<'a>, budget: &'a Budget) -> Self {
        let (sites, around) = band.nest.sites_in(band.counters()[0]);
        Self { band, sites, around, budget }
    }

    fn depends(&self, a: &Site, b: &Site, given: &[Poly]) -> bool {
        Dependences { budget: self.budget, shared: &self.around }.exists(a, b, given)
    }

    /// Whether no dependence runs against the block's order. Stages that one keeps from being vectors become scalar.
    pub fn keeps_dependences(&self, block: &mut Block) -> bool {
        let (depth, row, lane) = (self.around.len() + 1, self.band.row(), self.band.lanes.counter);
        let part = |site: &Site| self.band.rows.map_or(Ordering::Equal, |rows| site.path[depth].cmp(&rows.1));
        iproduct!(&self.sites, &self.sites).all(|(a, b)| {
            let in_earlier_row =
                |given: &[Poly]| row.is_some_and(|row| self.depends(a, b, &[given, &[earlier(row)]].concat()));
            if !self.depends(a, b, &[]) {
                true
            } else if part(a).is_ne() || part(b).is_ne() {
                part(a) <= part(b) || !in_earlier_row(&[])
            } else {
                !in_earlier_row(&[later(lane)]) && self.keeps_in_strip(block, a, b)
            }
        })
    }

    /// The place in the lane loop's body of an access in it.
    fn item(&self, site: &Site) -> usize {
        site.path[self.around.len() + self.band.counters().len()]
    }

    /// For `a` at an earlier point than `b`.
    fn keeps_in_strip(&self, block: &mut Block, a: &Site, b: &Site) -> bool {
        let (row, lane) = (self.band.row(), self.band.lanes.counter);
        let along = row.into_iter().flat_map(|row| within(row, 0)).chain([earlier(lane)]).collect_vec();
        let ways = [Some((along, true)), row.map(|row| (vec![earlier(row)], false))];
        let [first, second] = [a, b].map(|site| phases(block, self.item(site)));
        for (early, late, (way, is_along)) in iproduct!(first, second, ways.iter().flatten()) {
            let mut given = [&way[..], &within(lane, block.sizes.width() - 1)].concat();
            if late % 2 == 1 {
                // The kernel runs only iterations that the first point has too.
                let counters = [&self.around[..], &self.band.counters()].concat();
                given.extend(self.band.kernel(&block.kernels[late / 2]).constraints().map(|poly| poly.twin(&counters)));
            }
            let shared = block.kernels.iter().find(|kernel| [a, b].iter().all(|site| self.item(site) == kernel.item));
            if early == late && late % 2 == 0 {
                block.stages[late / 2].is_vector &= !(*is_along && self.depends(a, b, &given));
            } else if early > late {
                given.extend(shared.map(|kernel| later(self.band.kernel(kernel).counter)));
                if self.depends(a, b, &given) {
                    return false;
                }
            } else if early == late && !self.keeps_in_kernel(&block.kernels[late / 2], a, b, given) {
                return false;
            }
        }
        true
    }

    fn keeps_in_kernel(&self, kernel: &Kernel, a: &Site, b: &Site, mut given: Vec<Poly>) -> bool {
        let (counter, uses_panel) =
            (self.band.kernel(kernel).counter, |site: &Site| kernel.panels.contains(&site.node));
        if kernel.relays.iter().any(|relay| (relay.store, relay.load) == (a.node, b.node)) {
            return true;
        } else if !(a.access.writes && uses_panel(a) || !b.access.writes && uses_panel(b)) {
            let place = self.around.len() + self.band.counters().len() + 1;
            given.push(later(counter) + i128::from(b.path[place] <= a.path[place]));
        }
        !self.depends(a, b, &given)
    }

    /// The accesses that each iteration of a kernel makes, and all of its accesses. None if it has loops.
    fn accesses(&self, kernel: &Kernel) -> (Vec<&Site<'a>>, Vec<&Site<'a>>) {
        let inner = self.band.kernel(kernel);
        let is_flat = inner.body.iter().all(|item| item.as_loop().is_none());
        let all = self.sites.iter().filter(|site| is_flat && site.loops.contains(&inner.counter)).collect_vec();
        let is_certain = |site: &&Site| site.path.last().is_some_and(|&place| inner.body[place].guard.is_empty());
        (all.iter().copied().filter(is_certain).collect(), all)
    }

    pub fn relays(&self, kernel: &Kernel) -> Vec<Relay> {
        let (nest, lane, counter) = (self.band.nest, self.band.lanes.counter, self.band.kernel(kernel).counter);
        let (certain, all) = self.accesses(kernel);
        let of_kind = |kind| certain.iter().copied().filter(|site| nest.nodes[site.node].kind == kind).collect_vec();
        let is_relay = |&(load, store, delay): &(&Site, &Site, u32)| {
            let mut source = store.access.clone();
            source.substitute(Var::Counter(lane), &(Poly::from(lane) - 1));
            source.substitute(Var::Counter(counter), &(Poly::from(counter) - i128::from(delay)));
            let mut other_distances = apart(lane, 1).into_iter().chain(apart(counter, delay));
            source.place == load.access.place
                && data_type(nest, load.node) == data_type(nest, store.node)
                && !other_distances.any(|given| self.depends(store, load, &[given]))
                && all.iter().all(|other| other.node == store.node || !self.depends(other, load, &[]))
        };
        let found = iproduct!(of_kind(Kind::Load), of_kind(Kind::Store), 1..=MAX_DELAY).filter(is_relay);
        found
            .map(|(load, store, delay)| Relay { load: load.node, store: store.node, delay })
            .unique_by(|relay| relay.load)
            .collect()
    }

    /// The accesses that are worth a panel, and that a point may make a panel's depth early, or for a store late.
    pub fn panels(&self, kernel: &Kernel, is_reused: bool) -> Vec<Node> {
        let (band, counter, lane) = (self.band, self.band.kernel(kernel).counter, self.band.lanes.counter);
        let (certain, all) = self.accesses(kernel);
        let shared = [&self.around[..], &band.counters()].concat();
        let dependences = Dependences { budget: self.budget, shared: &shared };
        let precedes = |a: &Site, b: &Site| {
            dependences.exists(a, b, &[earlier(counter)])
                || a.path < b.path && dependences.exists(a, b, &within(counter, 0))
        };
        let is_wanted = |site: &&Site| {
            let (def, address) = (&band.nest.nodes[site.node], &site.access.address);
            let slides = address.step(counter).is_some() && address.step(counter) == address.step(lane);
            let is_spread = !site.access.is_contiguous(lane) || is_reused && !slides;
            let is_relayed = kernel.relays.iter().any(|relay| relay.load == site.node);
            let may_move =
                |other: &&Site| if site.access.writes { !precedes(site, other) } else { !precedes(other, site) };
            is_spread
                && !is_relayed
                && address.mentions(counter)
                && band.varies_by_lane(def)
                && !band.varies_by_row(def)
                && all.iter().all(may_move)
        };
        certain.into_iter().filter(is_wanted).map(|site| site.node).collect()
    }
}

/// When an item of the lane loop runs: stage `s` is phase `2s`, and kernel `s` is phase `2s + 1`.
fn phases(block: &Block, item: usize) -> std::ops::RangeInclusive<usize> {
    let before = block.kernels.iter().take_while(|kernel| kernel.item < item).count();
    match block.kernels.get(before).filter(|kernel| kernel.item == item) {
        Some(kernel) => 2 * before + usize::from(!kernel.is_ragged[0])..=2 * before + 2,
        None => 2 * before..=2 * before,
    }
}
