//! Runs a tree on symbols.

use crate::analysis::affine::{Counter, Param, Poly, Var, gcd};
use crate::ir::Op;
use crate::nest::block::Block;
use crate::nest::tree::{Access, Condition, Item, Kind, Loop, Nest, Node};
use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// The lowest bit is its truth.
pub type Symbol = u64;
/// A hash of an array and its subscripts, and a byte there.
pub type Cell = (Symbol, i128);
/// A value, and which of its bytes.
pub type Memory = FxHashMap<Cell, (Symbol, i128)>;

/// The first samples have sizes that cut no loop short, and conditions under which most accesses run.
const USUAL_SAMPLES: u64 = 3;
/// No more of a `memset` or a `memcpy` is run.
const MAX_BYTES: i128 = 1 << 10;

fn symbol(parts: impl Hash) -> Symbol {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

#[derive(Debug)]
pub struct Sample {
    params: Vec<i128>,
    /// Where each loop is cut short, in whatever order the loops run.
    trips: Vec<i128>,
}

impl Sample {
    pub fn new(nest: &Nest, block: &Block, width: i128, side: i128, seed: u64) -> Self {
        let is_kernel = |counter| {
            nest.find(block.lanes).body.iter().filter_map(Item::as_loop).any(|inner| inner.counter == counter)
        };
        let is_ragged = block.kernels.iter().any(|kernel| kernel.is_ragged == [true; 2]);
        let trips = nest.counters.keys().map(|counter| match () {
            () if counter == block.lanes => side.max(width + 3),
            () if is_ragged && is_kernel(counter) => 2 * width + side,
            () => side,
        });
        let conditions = nest.sites().into_iter().flat_map(|site| site.domain).collect_vec();
        let votes = |condition: Poly| conditions.iter().filter(|&other| *other == condition).count();
        let value = |param: Param| {
            let (choice, is_usual) = (symbol((seed, param.index())) as i128, seed < USUAL_SAMPLES);
            if nest.params[param].is_flag {
                let runs_more = votes(Poly::from(param) - 1) >= votes(Poly::from(param) * -1);
                i128::from(runs_more == (is_usual || choice % 3 > 0))
            } else if is_usual {
                3 * width + side
            } else {
                1 + choice % (2 * width + side)
            }
        };
        Self { params: nest.params.keys().map(value).collect(), trips: trips.collect() }
    }

    /// Lets each loop of the tree go on past its latest start, so that no cut empties a loop that its guard says will run.
    pub fn reaching(mut self, nest: &Nest) -> Self {
        for inner in nest.loops() {
            let rising = (inner.low.clone() - &inner.lag).filter(|_, scale| scale > 0);
            let latest = rising.evaluate(|var| match var {
                Var::Param(param) => self.params[param.index()],
                Var::Counter(counter) | Var::Twin(counter) => self.trips[counter.index()],
            });
            let cut = &mut self.trips[inner.counter.index()];
            *cut = (*cut).max(latest + 2);
        }
        self
    }
}

/// One iteration of all loops around a place, with the values that it has there.
#[derive(Clone, Default)]
pub struct Point {
    pub counters: SecondaryMap<Counter, i128>,
    pub values: SecondaryMap<Node, Symbol>,
}

pub struct Machine<'a> {
    pub nest: &'a Nest,
    sample: &'a Sample,
    pub block: Option<&'a Block>,
    pub memory: Memory,
    /// For each array, a number of bytes that divides all its accesses' places and sizes.
    granules: FxHashMap<usize, i128>,
    /// The loads of this iteration of a kernel that have been made early, by lane.
    pub early: FxHashMap<(Node, i128), Symbol>,
    /// The stores that are made late, and those of them that wait.
    pub late: (Vec<Node>, Vec<(Vec<Cell>, Symbol)>),
}

impl<'a> Machine<'a> {
    pub fn new(nest: &'a Nest, sample: &'a Sample, block: Option<&'a Block>) -> Self {
        let mut granules = FxHashMap::default();
        for access in nest.nodes.values().flat_map(|def| &def.accesses) {
            if let Some(place) = &access.place {
                let granule = granules.entry(place.array).or_default();
                *granule = place.rest.terms().chain(access.bytes.terms()).fold(*granule, |all, term| gcd(all, term.1));
            }
        }
        Self { nest, sample, block, memory: <_>::default(), granules, early: <_>::default(), late: <_>::default() }
    }

    /// Runs the nest, and gives its memory and its results.
    pub fn finish(mut self) -> (Memory, Vec<Symbol>) {
        let mut points = [Point::default()];
        self.run(&self.nest.body, &mut points);
        let results = self.nest.results.iter().map(|&node| self.value(node, &points[0])).collect();
        (self.memory, results)
    }

    fn number(&self, poly: &Poly, point: &Point) -> i128 {
        poly.evaluate(|var| match var {
            Var::Param(param) => self.sample.params[param.index()],
            Var::Counter(counter) | Var::Twin(counter) => point.counters[counter],
        })
    }

    pub fn span(&self, of: &Loop, point: &Point) -> Range<i128> {
        let cut = self.number(&of.lag, point) + self.sample.trips[of.counter.index()];
        self.number(&of.low, point)..of.highs.iter().map(|high| self.number(high, point)).fold(cut, i128::min)
    }

    pub fn holds(&self, guard: &[Condition], point: &Point) -> bool {
        guard.iter().all(|condition| match *condition {
            Condition::Affine(ref poly) => self.number(poly, point) >= 0,
            Condition::Is(node, outcome) => (self.value(node, point) & 1 == 1) == outcome,
        })
    }

    pub fn value(&self, node: Node, point: &Point) -> Symbol {
        if self.nest.nodes[node].floats { self.compute(node, point) } else { point.values[node] }
    }

    fn compute(&self, node: Node, point: &Point) -> Symbol {
        let def = &self.nest.nodes[node];
        let arg = |index: usize| self.value(def.args[index], point);
        match &def.kind {
            Kind::Poison => 0,
            Kind::Index(poly) => self.number(poly, point) as Symbol,
            Kind::Holds(poly) => (self.number(poly, point) >= 0).into(),
            // The side that is not taken may not have been computed.
            Kind::Op(Op::Select, _) => arg(if arg(0) & 1 == 1 { 1 } else { 2 }),
            Kind::Load => self.load(&def.accesses[0], point),
            _ => (0..def.args.len()).fold(symbol(node), |all, index| symbol((all, arg(index)))),
        }
    }

    fn cells(&self, access: &Access, point: &Point) -> Vec<Cell> {
        let place = access.place();
        let row = place
            .subscripts
            .iter()
            .fold(symbol(place.array), |all, subscript| symbol((all, self.number(subscript, point))));
        let (start, bytes) = (self.number(&place.rest, point), self.number(&access.bytes, point).min(MAX_BYTES));
        (start..start + bytes).step_by(self.granules[&place.array].max(1) as usize).map(|byte| (row, byte)).collect()
    }

    fn read(&self, cell: Cell) -> (Symbol, i128) {
        self.memory.get(&cell).copied().unwrap_or((symbol(cell), 0))
    }

    pub fn load(&self, access: &Access, point: &Point) -> Symbol {
        let parts = self.cells(access, point).into_iter().map(|cell| self.read(cell)).collect_vec();
        let is_whole = parts.iter().zip(0..).all(|(&part, index)| part == (parts[0].0, index));
        if is_whole { parts[0].0 } else { symbol(parts) }
    }

    pub fn store(&mut self, cells: Vec<Cell>, value: Symbol) {
        self.memory.extend(cells.into_iter().zip((0..).map(|index| (value, index))));
    }

    fn execute(&mut self, node: Node, point: &mut Point) {
        let def = &self.nest.nodes[node];
        let cells = |index: usize| self.cells(&def.accesses[index], point);
        match def.kind {
            Kind::Store if self.late.0.contains(&node) => {
                let store = (cells(0), self.value(def.args[0], point));
                self.late.1.push(store);
            }
            Kind::Store | Kind::Fill(_) => self.store(cells(0), self.value(def.args[0], point)),
            Kind::Copy => {
                let source = symbol(cells(1).into_iter().map(|cell| self.read(cell)).collect_vec());
                self.store(cells(0), source);
            }
            _ => {
                let early = self.block.and_then(|block| self.early.get(&(node, point.counters[block.lanes])));
                point.values[node] = early.copied().unwrap_or_else(|| self.compute(node, point));
            }
        }
    }

    /// Each statement for all points before the next statement. The points must agree on the loops.
    pub fn run(&mut self, items: &[Item], points: &mut [Point]) {
        for item in items {
            if let Some(inner) = item.as_loop() {
                self.enter(inner, points);
                match self.block.filter(|block| block.rows.unwrap_or(block.lanes) == inner.counter) {
                    _ if !self.holds(&item.guard, &points[0]) => {}
                    Some(block) => self.run_block(block, &mut points[0]),
                    None => self.iterate(inner, self.span(inner, &points[0]), points),
                }
                Self::leave(inner, points);
            } else if let Some(node) = item.node() {
                for point in points.iter_mut() {
                    if self.holds(&item.guard, point) { self.execute(node, point) } else { point.values[node] = 0 }
                }
            }
        }
    }

    pub fn enter(&self, of: &Loop, points: &mut [Point]) {
        for point in points {
            of.carried.iter().for_each(|carried| point.values[carried.inside] = self.value(carried.start, point));
        }
    }

    pub fn go_round(&self, of: &Loop, point: &mut Point) {
        let nexts = of.carried.iter().map(|carried| self.value(carried.next, point)).collect_vec();
        of.carried.iter().zip(nexts).for_each(|(carried, next)| point.values[carried.inside] = next);
    }

    pub fn leave(of: &Loop, points: &mut [Point]) {
        for point in points {
            of.carried.iter().for_each(|carried| point.values[carried.after] = point.values[carried.inside]);
        }
    }

    pub fn iterate(&mut self, of: &Loop, span: Range<i128>, points: &mut [Point]) {
        for counter in span {
            points.iter_mut().for_each(|point| point.counters[of.counter] = counter);
            self.run(&of.body, points);
            points.iter_mut().for_each(|point| self.go_round(of, point));
        }
    }
}
