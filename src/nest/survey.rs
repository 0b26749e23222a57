//! Plans the tests before a nest.
//!
//! Most speak of values that the host has at hand. The lengths and addresses of rows, though, are in memory, and only
//! the nest's own progress shows that they may be read. So the *survey* walks the nest in its order, without its work,
//! and stops at the first doubt. It skips the iterations that would show nothing new.

use super::refusal::{Reason, Refusal};
use super::tree::{Access, Address, Base, Condition, Item, Kind, Need, Nest, Node, Site, Statement};
use crate::analysis::affine::{Counter, Extent, Param, Poly, Var};
use crate::host::Footprint;
use crate::ir::Value;
use itertools::Itertools;

#[derive(Default)]
pub struct Survey {
    /// The needs that rest on nothing loaded.
    pub needs: Vec<Need>,
    pub steps: Vec<Guarded>,
}

/// A step, for where none of the polynomials is negative.
pub type Guarded = (Vec<Poly>, Step);

pub enum Step {
    Need(Need),
    /// With each of its loads as it is written: a new order may skew the nodes' own accesses, or keep the value in a register.
    Measure(Param, Vec<Access>),
    /// A row of this array is used, whose address is at this offset in its table.
    Row(usize, Poly),
    /// These bytes of a table are read, which the nest's stores must leave alone.
    Read {
        table: Value,
        offset: Poly,
        bytes: Poly,
    },
    /// The nest may store anywhere between the ends of these extents.
    Write(Base, Vec<Extent>),
    Loop {
        counter: Counter,
        low: Poly,
        highs: Vec<Poly>,
        pace: Pace,
        body: Vec<Guarded>,
    },
}

/// Which iterations are walked, besides the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    None,
    Last,
    /// Those that no earlier run of the loop got to.
    Unseen,
    All,
}

struct Planner<'a> {
    nest: &'a Nest,
    sites: Vec<Site<'a>>,
    may_alias: &'a dyn Fn(Footprint, Footprint) -> bool,
    tables: Vec<Footprint>,
    needs: Vec<Need>,
}

pub fn all_steps(steps: &[Guarded]) -> Vec<&Guarded> {
    fn inside(step: &Step) -> Vec<&Guarded> {
        if let Step::Loop { body, .. } = step { all_steps(body) } else { Vec::new() }
    }
    steps.iter().flat_map(|step| std::iter::once(step).chain(inside(&step.1))).collect()
}

impl Survey {
    /// `nest` still has its needs, and its first order.
    pub fn new(nest: &Nest, may_alias: &dyn Fn(Footprint, Footprint) -> bool) -> Result<Self, Refusal> {
        let mut planner = Planner { nest, sites: nest.sites(), may_alias, tables: Vec::new(), needs: Vec::new() };
        // The first walk finds the tables, so that the second knows which stores may hit them.
        planner.plan(&nest.body)?;
        let steps = planner.plan(&nest.body)?;
        Ok(Self { needs: planner.needs, steps })
    }
}

impl Planner<'_> {
    fn plan(&mut self, items: &[Item]) -> Result<Vec<Guarded>, Refusal> {
        let mut planned = Vec::new();
        for item in items {
            let mut steps = Vec::new();
            match &item.statement {
                Statement::Need(need) => {
                    let is_loaded = |var| matches!(var, Var::Param(param) if !self.nest.params[param].loads.is_empty());
                    if need.extent.polys().flat_map(Poly::vars).any(is_loaded) {
                        steps.push(Step::Need(need.clone()));
                    } else if !self.needs.contains(need) {
                        self.needs.push(need.clone());
                    }
                }
                Statement::Measure(param) => {
                    let loads = self.nest.params[*param].loads.iter();
                    let accesses = loads.map(|load| self.nest.nodes[load.1].accesses[0].clone()).collect_vec();
                    accesses.iter().try_for_each(|access| self.read(&access.address, &mut steps))?;
                    steps.push(Step::Measure(*param, accesses));
                }
                Statement::Node(node) => self.accesses(*node, &mut steps)?,
                Statement::Loop(inner) => {
                    let (counter, body) = (inner.counter, self.plan(&inner.body)?);
                    if !body.is_empty() {
                        let pace = self.pace(counter, &inner.low, &body);
                        steps.push(Step::Loop {
                            counter,
                            low: inner.low.clone(),
                            highs: inner.highs.clone(),
                            pace,
                            body,
                        });
                    }
                }
            }
            for step in steps {
                let guard: Option<Vec<_>> =
                    item.guard.iter().map(|condition| Condition::affine(condition).cloned()).collect();
                let guard = guard.ok_or(Reason::Control)?;
                if !planned.iter().any(|(other, known): &Guarded| guard.starts_with(other) && known.repeats(&step)) {
                    planned.push((guard, step));
                }
            }
        }
        Ok(planned)
    }

    fn accesses(&mut self, node: Node, steps: &mut Vec<Step>) -> Result<(), Refusal> {
        for access in &self.nest.nodes[node].accesses {
            let Some(place) = &access.place else { continue };
            if let Some(entry) = access.address.base.table() {
                self.read(entry, steps)?;
                steps.push(Step::Row(place.array, entry.offset.clone()));
            }
            if access.writes && self.tables.iter().any(|&table| (self.may_alias)(table, access.footprint)) {
                let site = self.sites.iter().find(|site| site.node == node).expect("the node is in the nest");
                let ends = [Poly::default(), access.bytes.clone()]
                    .map(|end| Extent::new(&(end + &access.address.offset), &site.domain));
                let span =
                    ends.into_iter().collect::<Option<_>>().ok_or(Reason::Address.at(access.footprint.access))?;
                steps.push(Step::Write(access.address.base.clone(), span));
            }
        }
        Ok(())
    }

    /// Sees to it that the nest does not change what it loads from there.
    fn read(&mut self, address: &Address, steps: &mut Vec<Step>) -> Result<(), Refusal> {
        if let Some(entry) = address.base.table() {
            self.read(entry, steps)?;
        }
        let is_load = |site: &&Site| self.nest.nodes[site.node].kind == Kind::Load && site.access.address == *address;
        for load in self.sites.iter().filter(is_load).map(|site| site.access) {
            let mut stores = self.sites.iter().filter(|site| site.access.writes);
            if stores.any(|store| (self.may_alias)(load.footprint, store.access.footprint)) {
                let Base::Host(table) = address.base else { return Err(Reason::Address.at(load.footprint.access)) };
                self.tables.push(load.footprint);
                steps.push(Step::Read { table, offset: address.offset.clone(), bytes: load.bytes.clone() });
            }
        }
        Ok(())
    }

    fn pace(&self, counter: Counter, low: &Poly, body: &[Guarded]) -> Pace {
        let (mut control, mut ends, mut each) = (Vec::new(), Vec::new(), Vec::new());
        for (guard, step) in all_steps(body) {
            control.extend(guard.iter().flat_map(Poly::counters));
            let of = |address: &Address| address.polys().flat_map(Poly::counters).collect_vec();
            match step {
                Step::Need(_) => {}
                Step::Measure(_, loads) => each.push(loads.iter().flat_map(|load| of(&load.address)).collect_vec()),
                Step::Row(_, offset) | Step::Read { offset, .. } => ends.push(offset.counters().collect_vec()),
                Step::Write(base, _) => each.extend(base.table().map(of)),
                Step::Loop { low, highs, .. } => control.extend(highs.iter().chain([low]).flat_map(Poly::counters)),
            }
        }
        let moves = |counters: &&Vec<Counter>| counters.contains(&counter);
        let is_own = |counters: &Vec<Counter>| counters.iter().all(|&other| other == counter);
        match () {
            _ if control.contains(&counter) => Pace::All,
            _ if !ends.iter().chain(&each).any(|counters| moves(&counters)) => Pace::None,
            _ if !each.iter().any(|counters| moves(&counters)) => Pace::Last,
            _ if control.is_empty() && low.is_invariant() && ends.iter().chain(&each).filter(moves).all(is_own) => {
                Pace::Unseen
            }
            _ => Pace::All,
        }
    }
}

impl Step {
    fn repeats(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Need(a), Self::Need(b)) => a == b,
            (Self::Measure(a, _), Self::Measure(b, _)) => a == b,
            (Self::Read { table: a, offset: x, bytes: m }, Self::Read { table: b, offset: y, bytes: n }) => {
                (a, x, m) == (b, y, n)
            }
            (Self::Row(a, x), Self::Row(b, y)) => (a, x) == (b, y),
            _ => false,
        }
    }
}
