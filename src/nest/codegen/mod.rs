//! Turns a tree and its block into a fragment.

mod control;
mod guards;
mod panels;
mod relays;
mod statements;
mod tiles;
mod wishes;

pub use guards::Tests;
pub use wishes::least_trips;

use super::block::{Band, Block};
use super::tree::{Address, Base, Nest, Node};
use crate::analysis::affine::{Counter, Param, Poly, Var};
use crate::analysis::scev::Scev;
use crate::ir::{self, Builder, Emit, Function, Lanes, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

struct Emitter<'a> {
    b: Builder,
    scev: &'a Scev<'a>,
    nest: &'a Nest,
    block: &'a Block,
    band: Band<'a>,
    register_bytes: u32,
    params: SecondaryMap<Param, Option<Value>>,
    /// In vector code, the lane loop's counter is that of the first lane.
    counters: SecondaryMap<Counter, Option<Value>>,
    /// Greater for inner loops.
    ranks: SecondaryMap<Counter, usize>,
    values: FxHashMap<Node, Copies>,
    /// Present in vector code.
    spread: Option<Spread>,
    /// Addresses of rows that were loaded before the loops around the current place.
    hoisted: Vec<(Address, Value)>,
    scratch: tiles::Scratch,
    /// Where a failed test goes.
    refuse: ir::Block,
    /// The tests since the last branch on them.
    pending: Vec<Value>,
}

/// The points that vector code runs at once.
#[derive(Clone, Default)]
struct Spread {
    /// The row loop's counters, if there are several.
    rows: Vec<Value>,
    /// The counter of the last lane that exists, if later ones must repeat it.
    last_lane: Option<Value>,
    /// The accesses that use a panel, each with its address there in this iteration.
    panels: Vec<(Node, Value)>,
    /// The loads that are relays, each with its vectors in this iteration.
    relayed: Vec<(Node, Vec<Value>)>,
}

/// The values of a node: one for each row if rows differ, and of those one for each vector if lanes differ.
#[derive(Clone, Default)]
struct Copies {
    form: Form,
    values: Vec<Value>,
}

#[derive(Clone, Copy, Default)]
struct Form {
    by_row: bool,
    by_lane: bool,
}

pub fn lower(scev: &Scev, nest: &Nest, block: &Block, tests: Tests, register_bytes: u32) -> Function {
    let mut b = Builder::new(scev.analyses().function.layout);
    let mut emitter = Emitter {
        refuse: b.new_block(),
        b,
        scev,
        nest,
        block,
        band: Band::new(nest, block.rows, block.lanes),
        register_bytes,
        params: <_>::default(),
        counters: <_>::default(),
        ranks: nest.loops().enumerate().map(|(place, inner)| (inner.counter, place + 1)).collect(),
        values: <_>::default(),
        spread: None,
        hoisted: Vec::new(),
        scratch: <_>::default(),
        pending: Vec::new(),
    };
    emitter.test(tests);
    let mark = emitter.b.save_stack();
    emitter.reserve_scratch();
    emitter.run(&nest.body);
    let results = nest.results.iter().map(|&node| emitter.scalar(node)).collect_vec();
    let mut b = emitter.b;
    b.restore_stack(mark);
    b.terminate(Op::Finish, &results, &[]);
    b.block = emitter.refuse;
    let mut code = b.finish(&[]);
    code.remove_dead_code();
    code
}

impl Emitter<'_> {
    fn host(&mut self, value: Value) -> Value {
        self.b.host(&self.scev.analyses().function, value)
    }

    fn number(&mut self, number: impl Into<i128>) -> Value {
        self.b.int(Type::I64, number.into())
    }

    fn vector_of(&self, ty: Type) -> Type {
        ty.vector(Lanes::fixed(self.block.sizes.lanes))
    }

    fn var(&self, var: Var) -> Value {
        match var {
            Var::Param(param) => self.params[param],
            Var::Counter(counter) => self.counters[counter],
            Var::Twin(_) => None,
        }
        .unwrap_or_else(|| panic!("{var:?} has no value here"))
    }

    /// The terms by the innermost counter in them, so that outer ones can be hoisted together.
    fn by_rank(&self, poly: &Poly) -> Vec<Poly> {
        let rank = |var: &Var| if let Var::Counter(counter) = *var { self.ranks[counter] } else { 0 };
        let ranked = poly.terms().map(|(factors, scale)| {
            (factors.iter().map(rank).max().unwrap_or(usize::MAX), Poly::term(factors.clone(), scale))
        });
        ranked.sorted().chunk_by(|term| term.0).into_iter().map(|(_, terms)| terms.map(|term| term.1).sum()).collect()
    }

    /// With wrapping arithmetic in `ty`. `var` gives each variable in that type.
    fn poly_with(&mut self, poly: &Poly, ty: Type, mut var: impl FnMut(&mut Self, Var) -> Value) -> Value {
        let mut sum = self.b.int(ty, 0);
        for (factors, scale) in self.by_rank(poly).iter().flat_map(Poly::terms) {
            let mut product = self.b.int(ty, scale);
            for &factor in factors {
                let factor = var(self, factor);
                product = self.b.mul(product, factor);
            }
            sum = self.b.add(sum, product);
        }
        sum
    }

    fn poly(&mut self, poly: &Poly) -> Value {
        self.poly_with(poly, Type::I64, |emitter, var| emitter.var(var))
    }

    fn base(&mut self, base: &Base) -> Value {
        match base {
            Base::Host(pointer) => self.host(*pointer),
            Base::Row(entry) => {
                self.hoisted.iter().find(|known| known.0 == **entry).map(|known| known.1).unwrap_or_else(|| {
                    let at = self.address(entry);
                    self.b.emit(Op::Load { align: 1 }, self.b.function.layout.pointer, &[at])
                })
            }
        }
    }

    fn address(&mut self, address: &Address) -> Value {
        let base = self.base(&address.base);
        self.by_rank(&address.offset).iter().fold(base, |pointer, terms| {
            let bytes = self.poly(terms);
            self.b.advance(pointer, bytes)
        })
    }

    /// Does `work` with other values of some counters.
    fn at<T>(&mut self, point: &[(Counter, Value)], work: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.counters.clone();
        point.iter().for_each(|&(counter, value)| self.counters[counter] = Some(value));
        let result = work(self);
        self.counters = saved;
        result
    }
}
