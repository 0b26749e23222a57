//! A nest as a tree of counted loops, in which each statement carries the conditions under which it runs.
//!
//! The tree has no exits: the checks that could leave the nest have become [`Need`]s, which are tested before it runs.

use crate::analysis::affine::{Counter, Extent, Param, Poly, Var};
use crate::analysis::scev::Expr;
use crate::host::Footprint;
use crate::ir::{self, Flags, Op, Type, Value};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// No count, size or stride may be larger, which leaves room to add up multiples of them in 64 bits.
pub const MAX_SIZE: i128 = 1 << 44;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "n");

#[derive(Clone, Debug)]
pub struct Nest {
    pub nodes: PrimaryMap<Node, Def>,
    pub params: PrimaryMap<Param, Unknown>,
    /// The loop of the host that each counter belongs to.
    pub counters: PrimaryMap<Counter, ir::Loop>,
    pub body: Vec<Item>,
    /// One for each phi of the block that the nest leaves to.
    pub results: Vec<Node>,
}

/// The signed value of an expression; for a condition, 0 or 1.
#[derive(Clone, Debug)]
pub struct Unknown {
    pub expr: Expr,
    pub is_flag: bool,
    /// The leaves that the nest loads. If there are any, a test sees that all its iterations get one value.
    pub loads: Vec<(Expr, Node)>,
}

#[derive(Clone, Debug)]
pub struct Def {
    pub kind: Kind,
    pub ty: Type,
    pub args: SmallVec<[Node; 3]>,
    /// One for a load or a store, and one for each pointer of a `memset` or a `memcpy`.
    pub accesses: Vec<Access>,
    /// It is in no item, and is computed wherever it is used.
    pub floats: bool,
    pub origin: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Host(Value),
    Poison,
    /// Cut to the node's width.
    Index(Poly),
    /// Whether the polynomial is not negative.
    Holds(Poly),
    /// Touches no memory, unless it is a call that sets `errno`.
    Op(Op, Flags),
    Load,
    /// `[value]`
    Store,
    /// `[byte]`: a call of `memset`.
    Fill(Op),
    Copy,
    /// A value that a loop carries, in the loop or after it.
    Carried,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    pub offset: Poly,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Host(Value),
    /// The pointer that is stored there. The nest does not change it.
    Row(Box<Address>),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub address: Address,
    pub bytes: Poly,
    pub align: u32,
    pub writes: bool,
    pub footprint: Footprint,
    /// `None` until the accesses are sorted into arrays, and for those that nothing depends on.
    pub place: Option<Place>,
}

/// Where in its array an access is. If the array is written, all parts are affine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub array: usize,
    pub subscripts: Vec<Poly>,
    /// In bytes.
    pub rest: Poly,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// This affine polynomial is not negative.
    Affine(Poly),
    Is(Node, bool),
}

/// All must hold. One may be poison unless those before it hold.
pub type Guard = Vec<Condition>;

/// What must be true before the nest may be restructured: a polynomial stays within limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub extent: Extent,
    pub low: Option<i128>,
    pub high: Option<i128>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub guard: Guard,
    pub statement: Statement,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Node(Node),
    Loop(Loop),
    /// Here the original relies on it.
    Need(Need),
    /// Here the original has loaded what the parameter is made from.
    Measure(Param),
}

/// Runs from `low` to just below the least of `highs`, which may be no iteration.
#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: Counter,
    pub low: Poly,
    pub highs: Vec<Poly>,
    /// What a wavefront has added to the counter.
    pub lag: Poly,
    pub carried: Vec<Carried>,
    pub body: Vec<Item>,
}

#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub start: Node,
    pub inside: Node,
    pub next: Node,
    pub after: Node,
}

/// One access, and the iterations that make it.
#[derive(Clone)]
pub struct Site<'a> {
    pub node: Node,
    pub access: &'a Access,
    /// The loops around it, outermost first.
    pub loops: Vec<Counter>,
    /// The index of its item in each body on the way to it.
    pub path: Vec<usize>,
    pub domain: Vec<Poly>,
}

impl Def {
    pub fn new(kind: Kind, ty: Type, args: &[Node]) -> Self {
        let floats = matches!(kind, Kind::Host(_) | Kind::Poison | Kind::Index(_) | Kind::Holds(_));
        Self { kind, ty, args: args.into(), accesses: Vec::new(), floats, origin: None }
    }

    pub fn sets_errno(&self) -> bool {
        matches!(&self.kind, Kind::Op(op, _) if op.effects().contains(ir::Effects::WRITES))
    }

    pub fn writes(&self) -> bool {
        self.accesses.iter().any(|access| access.writes) || self.sets_errno()
    }
}

impl Address {
    /// The offset, and those of the pointers that lead to it.
    pub fn polys(&self) -> impl Iterator<Item = &Poly> {
        std::iter::successors(Some(self), |address| address.base.table()).map(|address| &address.offset)
    }

    pub fn mentions(&self, counter: Counter) -> bool {
        self.polys().any(|poly| poly.mentions(counter))
    }

    /// The bytes that it moves by with the counter, if it stays in one row and that is a constant.
    pub fn step(&self, counter: Counter) -> Option<i128> {
        self.offset.step(counter).as_constant().filter(|_| !self.base.table().is_some_and(|at| at.mentions(counter)))
    }

    pub fn substitute(&self, var: Var, value: &Poly) -> Self {
        let base = self.base.table().map_or(self.base.clone(), |at| Base::Row(at.substitute(var, value).into()));
        Self { base, offset: self.offset.substitute(var, value) }
    }
}

impl Base {
    pub fn table(&self) -> Option<&Address> {
        if let Self::Row(address) = self { Some(address) } else { None }
    }
}

impl Access {
    pub fn place(&self) -> &Place {
        self.place.as_ref().expect("the accesses have been sorted into arrays")
    }

    pub fn substitute(&mut self, var: Var, value: &Poly) {
        self.address = self.address.substitute(var, value);
        let place = self.place.iter_mut().flat_map(|place| place.subscripts.iter_mut().chain([&mut place.rest]));
        place.chain([&mut self.bytes]).for_each(|poly| *poly = poly.substitute(var, value));
    }

    /// Whether it starts where `other` does if the counter has this value. One address may have been split into
    /// subscripts in two ways, of which the test before the nest then refuses one.
    pub fn is_at(&self, counter: Counter, value: &Poly, other: &Self) -> bool {
        let mut moved = self.clone();
        moved.substitute(Var::Counter(counter), value);
        moved.address == other.address && moved.place == other.place
    }

    /// Whether the next iteration touches the bytes just after this one's, or just before.
    pub fn is_contiguous(&self, counter: Counter) -> bool {
        self.address.step(counter).is_some_and(|step| Some(step.abs()) == self.bytes.as_constant())
    }
}

impl Condition {
    pub fn affine(&self) -> Option<&Poly> {
        if let Self::Affine(poly) = self { Some(poly) } else { None }
    }

    /// Whether it certainly is the same for all values of these counters.
    pub fn ignores(&self, counters: &[Counter]) -> bool {
        self.affine().is_some_and(|poly| !counters.iter().any(|&counter| poly.mentions(counter)))
    }
}

impl Item {
    pub fn node(&self) -> Option<Node> {
        if let Statement::Node(node) = self.statement { Some(node) } else { None }
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        if let Statement::Loop(inner) = &self.statement { Some(inner) } else { None }
    }

    /// The nodes that have a value after it.
    pub fn outputs(&self) -> impl Iterator<Item = Node> {
        self.node().into_iter().chain(self.as_loop().into_iter().flat_map(|inner| &inner.carried).map(|c| c.after))
    }
}

impl Loop {
    pub fn bounds(&self) -> impl Iterator<Item = &Poly> {
        self.highs.iter().chain([&self.low])
    }

    /// What is not negative in each iteration.
    pub fn constraints(&self) -> impl Iterator<Item = Poly> {
        self.highs.iter().map(|high| high.clone() - self.counter - 1).chain([Poly::from(self.counter) - &self.low])
    }
}

/// The items and all those inside them, in the order of the code.
pub fn descend(items: &[Item]) -> Vec<&Item> {
    let inside = |item| Item::as_loop(item).map_or(Vec::new(), |inner| descend(&inner.body));
    items.iter().flat_map(|item| std::iter::once(item).chain(inside(item))).collect()
}

impl Nest {
    pub fn defs<'a>(&'a self, items: &'a [Item]) -> impl Iterator<Item = &'a Def> {
        descend(items).into_iter().filter_map(Item::node).map(|node| &self.nodes[node])
    }

    pub fn sites(&self) -> Vec<Site<'_>> {
        let mut sites = Vec::new();
        self.gather(&self.body, &[], &[], &[], &mut sites);
        sites
    }

    fn gather<'a>(
        &'a self,
        items: &[Item],
        loops: &[Counter],
        path: &[usize],
        domain: &[Poly],
        out: &mut Vec<Site<'a>>,
    ) {
        for (index, item) in items.iter().enumerate() {
            let path = || [path, &[index]].concat();
            let domain = || domain.iter().chain(item.guard.iter().filter_map(Condition::affine)).cloned();
            if let Some(inner) = item.as_loop() {
                let domain = Vec::from_iter(domain().chain(inner.constraints()));
                self.gather(&inner.body, &[loops, &[inner.counter]].concat(), &path(), &domain, out);
            } else if let Some(node) = item.node() {
                let site =
                    |access| Site { node, access, loops: loops.into(), path: path(), domain: domain().collect() };
                out.extend(self.nodes[node].accesses.iter().map(site));
            }
        }
    }

    /// The nodes that the items read, inner loops included.
    pub fn inputs(&self, items: &[Item]) -> Vec<Node> {
        let mut found = Vec::new();
        for item in descend(items) {
            found.extend(guard_nodes(&item.guard));
            found.extend(item.node().into_iter().flat_map(|node| self.nodes[node].args.clone()));
            found.extend(item.as_loop().into_iter().flat_map(|inner| &inner.carried).flat_map(|c| [c.start, c.next]));
        }
        found
    }

    /// Replaces a variable everywhere but in the needs, which speak of parameters that keep their meaning.
    pub fn substitute(&mut self, var: Var, value: &Poly) {
        fn in_items(items: &mut [Item], change: &impl Fn(&mut Poly)) {
            for item in items {
                for condition in &mut item.guard {
                    if let Condition::Affine(poly) = condition {
                        change(poly);
                    }
                }
                if let Statement::Loop(inner) = &mut item.statement {
                    inner.highs.iter_mut().chain([&mut inner.low]).for_each(change);
                    in_items(&mut inner.body, change);
                }
            }
        }
        let change = |poly: &mut Poly| *poly = poly.substitute(var, value);
        in_items(&mut self.body, &change);
        for def in self.nodes.values_mut() {
            if let Kind::Index(poly) | Kind::Holds(poly) = &mut def.kind {
                change(poly);
            }
            def.accesses.iter_mut().for_each(|access| access.substitute(var, value));
        }
    }

    /// Renumbers the iterations of a loop, and keeps their order.
    pub fn shift(&mut self, counter: Counter, amount: &Poly) {
        self.substitute(Var::Counter(counter), &(Poly::from(counter) - amount));
        let inner = self.loop_mut(counter);
        inner.highs.iter_mut().chain([&mut inner.low]).for_each(|bound| *bound = bound.clone() + amount);
    }

    /// In the order of the code.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = &Loop> + Clone {
        descend(&self.body).into_iter().filter_map(Item::as_loop)
    }

    pub fn find(&self, counter: Counter) -> &Loop {
        self.loops().find(|inner| inner.counter == counter).expect("the loop is in the nest")
    }

    /// The accesses in a loop, and the loops around it.
    pub fn sites_in(&self, counter: Counter) -> (Vec<Site<'_>>, Vec<Counter>) {
        let sites = Vec::from_iter(self.sites().into_iter().filter(|site| site.loops.contains(&counter)));
        let loops = sites.iter().take(1).flat_map(|site| &site.loops);
        let around = loops.copied().take_while(|&other| other != counter).collect();
        (sites, around)
    }

    pub fn loop_mut(&mut self, counter: Counter) -> &mut Loop {
        fn search(items: &mut [Item], counter: Counter) -> Option<&mut Loop> {
            items.iter_mut().find_map(|item| match &mut item.statement {
                Statement::Loop(inner) => {
                    if inner.counter == counter {
                        Some(inner)
                    } else {
                        search(&mut inner.body, counter)
                    }
                }
                _ => None,
            })
        }
        search(&mut self.body, counter).expect("the loop is in the nest")
    }

    /// Drops the needs, the measures, and all that no store and no result depends on.
    pub fn prune(&mut self) {
        fn keep(items: &mut Vec<Item>, live: &FxHashSet<Node>) {
            items.retain_mut(|item| match &mut item.statement {
                Statement::Node(node) => live.contains(node),
                Statement::Loop(inner) => {
                    inner.carried.retain(|carried| live.contains(&carried.inside));
                    keep(&mut inner.body, live);
                    !inner.body.is_empty() || !inner.carried.is_empty()
                }
                Statement::Need(_) | Statement::Measure(_) => false,
            });
        }
        let all = descend(&self.body);
        let mut live = FxHashSet::from_iter(self.results.iter().copied());
        live.extend(all.iter().filter_map(|item| item.node()).filter(|&node| self.nodes[node].writes()));
        let mut known = 0;
        while std::mem::replace(&mut known, live.len()) != live.len() {
            for item in all.iter().rev() {
                let inside = descend(std::slice::from_ref(item));
                if inside.iter().flat_map(|item| item.outputs()).any(|node| live.contains(&node)) {
                    live.extend(guard_nodes(&item.guard));
                }
                if let Some(node) = item.node().filter(|node| live.contains(node)) {
                    live.extend(&self.nodes[node].args);
                }
                for c in item.as_loop().into_iter().flat_map(|inner| &inner.carried) {
                    if live.contains(&c.inside) || live.contains(&c.after) {
                        live.extend([c.start, c.inside, c.next, c.after]);
                    }
                }
            }
        }
        keep(&mut self.body, &live);
    }
}

pub fn guard_nodes(guard: &[Condition]) -> impl Iterator<Item = Node> {
    guard.iter().filter_map(|condition| if let Condition::Is(node, _) = *condition { Some(node) } else { None })
}
