//! Reads a loop of the host, and those inside it, as a tree.

mod indices;
mod instructions;

pub use instructions::errors_commute;

use super::refusal::{Reason, Refusal};
use super::tree::{Carried, Condition, Def, Guard, Item, Kind, Loop, Nest, Node, Statement};
use crate::analysis::Analyses;
use crate::analysis::affine::{Counter, Param, Poly, Var};
use crate::analysis::scev::{Count, Expr, Scev};
use crate::ir::{self, Block, Function, Op, Type, Value};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// One way out of a branch.
type Turn = (Value, bool);

/// When a block runs, within an iteration of its loop: the turns that lead to it, each with its meaning.
type Route = Vec<(Turn, Guard)>;

struct Reader<'a, 'b> {
    analyses: &'a Analyses,
    function: &'a Function,
    scev: &'b mut Scev<'a>,
    root: ir::Loop,
    nest: Nest,
    nodes: FxHashMap<Value, Node>,
    params: FxHashMap<Expr, Param>,
    /// The `freeze`s of indices.
    frozen: FxHashMap<Value, Poly>,
    /// Those of comparisons, each with what is not negative where it holds.
    frozen_tests: FxHashMap<Value, Poly>,
    /// The loads that counts and checks rest on, such as the lengths of rows.
    sizes: FxHashSet<Expr>,
    /// Parameters that were found to be multiples of others.
    multiples: Vec<(Param, Poly)>,
    /// The loops around the current place, each with what bounds its iterations.
    open: Vec<(ir::Loop, Counter, Vec<Poly>)>,
    guard: Guard,
    items: Vec<Item>,
}

/// The block that a loop's latch leaves to.
pub fn exit_of(analyses: &Analyses, id: ir::Loop) -> Option<Block> {
    let latch = &analyses.function[analyses.loops[id].latch?];
    let leaves = |&&to: &&Block| !analyses.loops.contains(id, to);
    latch.succs.iter().filter(leaves).exactly_one().ok().copied()
}

pub fn read(scev: &mut Scev, root: ir::Loop) -> Result<Nest, Refusal> {
    let analyses = scev.analyses();
    let (nodes, params, counters) = Default::default();
    let mut reader = Reader {
        analyses,
        function: &analyses.function,
        scev,
        root,
        nest: Nest { nodes, params, counters, body: Vec::new(), results: Vec::new() },
        nodes: <_>::default(),
        params: <_>::default(),
        frozen: <_>::default(),
        frozen_tests: <_>::default(),
        sizes: <_>::default(),
        multiples: Vec::new(),
        open: Vec::new(),
        guard: Vec::new(),
        items: Vec::new(),
    };
    reader.screen()?;
    reader.find_sizes()?;
    reader.nest.results = reader.read_loop(root)?;
    let mut nest = Nest { body: reader.items, ..reader.nest };
    reader.multiples.iter().for_each(|(param, value)| nest.substitute(Var::Param(*param), value));
    Ok(nest)
}

impl Reader<'_, '_> {
    fn is_inside(&self, value: Value) -> bool {
        self.analyses.loops.defines(self.function, self.root, value)
    }

    fn find_sizes(&mut self) -> Result<(), Refusal> {
        let (function, loops) = (self.function, &self.analyses.loops);
        for &block in &loops[self.root].blocks {
            let id = loops.innermost(block).expect("the block is in the nest");
            if let Some(&outside) = function[block].succs.iter().find(|&&to| !loops.contains(id, to)) {
                let e = if loops[id].latch == Some(block) {
                    self.count(id)?.0
                } else {
                    self.scev.edge_condition(block, outside).ok_or(Reason::Exit.at(function.terminator(block)))?
                };
                self.sizes.extend(self.scev.leaves(e));
            }
        }
        Ok(())
    }

    /// The back edges that a loop takes unless a check fails, and the condition for that to be right.
    fn count(&mut self, id: ir::Loop) -> Result<(Expr, Expr), Refusal> {
        let latch = self.analyses.loops[id].latch.ok_or(Reason::Control)?;
        match self.scev.counts(id).exits.iter().find(|exit| exit.from == latch).map(|exit| exit.count) {
            Some(Count::Exact(count)) => Ok((count, self.scev.truth(true))),
            Some(Count::Predicated { count, condition }) => Ok((count, condition)),
            _ => Err(Reason::Count.at(self.function.terminator(latch))),
        }
    }

    fn push(&mut self, statement: Statement) {
        self.items.push(Item { guard: self.guard.clone(), statement });
    }

    fn add(&mut self, def: Def) -> Node {
        let floats = def.floats;
        let node = self.nest.nodes.push(def);
        if !floats {
            self.push(Statement::Node(node));
        }
        node
    }

    fn placeholder(&mut self, kind: Kind, ty: Type) -> Node {
        self.nest.nodes.push(Def::new(kind, ty, &[]))
    }

    /// Gives the values that the latch hands to the phis of its exit.
    fn read_loop(&mut self, id: ir::Loop) -> Result<Vec<Node>, Refusal> {
        let (function, data) = (self.function, &self.analyses.loops[id]);
        let (Some(preheader), Some(latch), Some(exit)) = (data.preheader, data.latch, exit_of(self.analyses, id))
        else {
            return Err(Reason::Control.into());
        };
        let (count, condition) = self.count(id)?;
        let highs = self.assume(condition).and_then(|()| self.trips(count));
        let highs = highs.ok_or(Reason::Count.at(function.terminator(latch)))?;
        let counter = self.nest.counters.push(id);
        let mut found =
            Loop { counter, low: Poly::default(), highs, lag: Poly::default(), carried: Vec::new(), body: Vec::new() };

        let bounds = self.guard.iter().filter_map(Condition::affine).cloned().chain(found.constraints());
        self.open.push((id, counter, bounds.collect()));
        let outside = (std::mem::take(&mut self.items), std::mem::take(&mut self.guard));
        let mut states = Vec::new();
        for phi in function.phis(data.header) {
            self.check_type(phi)?;
            let node = self.induction(phi).unwrap_or_else(|| {
                let inside = self.placeholder(Kind::Carried, function[phi].ty);
                states.push((phi, inside));
                inside
            });
            self.nodes.insert(phi, node);
        }
        self.read_body(id)?;
        for (phi, inside) in states {
            let (start, next) = (self.incoming(phi, preheader)?, self.incoming(phi, latch)?);
            found.carried.push(Carried {
                start,
                inside,
                next,
                after: self.placeholder(Kind::Carried, function[phi].ty),
            });
        }
        let mut results = Vec::new();
        for phi in function.phis(exit) {
            self.check_type(phi)?;
            let (next, ty) = (self.incoming(phi, latch)?, function[phi].ty);
            results.push(found.carried.iter().find(|c| c.next == next).map(|c| c.after).unwrap_or_else(|| {
                let [start, inside, after] =
                    [Kind::Poison, Kind::Carried, Kind::Carried].map(|k| self.placeholder(k, ty));
                found.carried.push(Carried { start, inside, next, after });
                after
            }));
        }
        self.open.pop();
        found.body = std::mem::replace(&mut self.items, outside.0);
        self.guard = outside.1;
        self.push(Statement::Loop(found));
        Ok(results)
    }

    fn incoming(&mut self, phi: Value, from: Block) -> Result<Node, Refusal> {
        self.node(self.function.incoming_from(phi, from).expect("a phi has a value for each predecessor"))
    }

    fn node(&mut self, value: Value) -> Result<Node, Refusal> {
        if let Some(&known) = self.nodes.get(&value) {
            return Ok(known);
        } else if self.is_inside(value) {
            return Err(Reason::Control.at(value));
        }
        self.check_type(value)?;
        let node = self.placeholder(Kind::Host(value), self.function[value].ty);
        self.nodes.insert(value, node);
        Ok(node)
    }

    /// Takes the blocks in reverse post-order, and an inner loop as one.
    fn read_body(&mut self, id: ir::Loop) -> Result<(), Refusal> {
        let (function, loops) = (self.function, &self.analyses.loops);
        let mut arrivals = FxHashMap::<Block, Vec<(Block, Route)>>::default();
        let mut routes = FxHashMap::<Block, Route>::default();
        for &block in &loops[id].blocks {
            let child = loops[id].children.iter().copied().find(|&child| loops.contains(child, block));
            if child.is_some_and(|child| loops[child].header != block) {
                continue;
            }
            let (ways, end) = (arrivals.remove(&block).unwrap_or_default(), function.terminator(block));
            let is_merge = child.is_none() && block != loops[id].header;
            if is_merge && ways.len() != function[block].preds.len() {
                return Err(Reason::Control.at(end));
            }
            let parent = self.analyses.dominators.parent(block).and_then(|parent| routes.get(&parent));
            let route = self.join(block, &ways, parent.cloned().unwrap_or_default());
            self.guard = guard_of(&route);
            routes.insert(block, route.clone());
            if let Some(child) = child {
                let results = self.read_loop(child)?;
                let (latch, exit) = loops[child].latch.zip(exit_of(self.analyses, child)).ok_or(Reason::Control)?;
                if !loops.contains(id, exit) || function[exit].preds[..] != [latch] {
                    return Err(Reason::Control.at(function.terminator(latch)));
                }
                self.nodes.extend(function.phis(exit).zip(results));
                routes.insert(latch, route.clone());
                arrivals.entry(exit).or_default().push((latch, route));
                continue;
            }
            for phi in function.phis(block).filter(|phi| !self.nodes.contains_key(phi)).collect_vec() {
                self.merge(phi, &ways, route.len())?;
            }
            let insts = &function[block].insts;
            insts[function.phis(block).count()..insts.len() - 1].iter().try_for_each(|&inst| self.instruction(inst))?;
            if loops[id].latch == Some(block) {
                if function[end].op != Op::Branch || !route.is_empty() {
                    return Err(Reason::Control.at(end));
                }
            } else {
                for (to, route) in self.ways_out(id, block, route)? {
                    arrivals.entry(to).or_default().push((block, route));
                }
            }
        }
        Ok(())
    }

    fn ways_out(&mut self, id: ir::Loop, block: Block, route: Route) -> Result<Vec<(Block, Route)>, Refusal> {
        let (function, loops, end) = (self.function, &self.analyses.loops, self.function.terminator(block));
        let (stay, leave): (Vec<_>, Vec<_>) =
            function[block].succs.iter().unique().partition(|&&to| loops.contains(id, to));
        if !matches!(function[end].op, Op::Jump | Op::Branch | Op::Switch)
            || leave.iter().any(|&to| loops.contains(self.root, to))
        {
            return Err(Reason::Control.at(end));
        }
        match (&stay[..], &function[end].op) {
            (&[only], _) => {
                let stays = self.scev.edge_condition(block, only);
                stays.and_then(|stays| self.assume(stays)).ok_or(Reason::Exit.at(end))?;
                Ok(vec![(only, route)])
            }
            (&[yes, no], Op::Branch) => {
                let (condition, node) = (function[end].args[0], self.node(function[end].args[0])?);
                let way = |(to, outcome)| {
                    let exact = self.scev.edge_condition(block, to).and_then(|holds| self.constraints(holds));
                    let guard = exact.map(|all| all.into_iter().map(Condition::Affine).collect());
                    let turn = ((condition, outcome), guard.unwrap_or(vec![Condition::Is(node, outcome)]));
                    (to, [route.clone(), vec![turn]].concat())
                };
                Ok([(yes, true), (no, false)].map(way).into())
            }
            _ => Err(Reason::Control.at(end)),
        }
    }

    /// The route of a block that these ways lead to. `fork` is that of its immediate dominator.
    fn join(&mut self, block: Block, ways: &[(Block, Route)], fork: Route) -> Route {
        let mut routes = ways.iter().map(|way| way.1.clone()).collect_vec();
        let are_halves = |a: &Route, b: &Route| {
            let last = a.split_last().zip(b.split_last());
            last.is_some_and(|((x, a), (y, b))| a == b && x.0 == (y.0.0, !y.0.1))
        };
        while let Some((a, b)) =
            (0..routes.len()).tuple_combinations().find(|&(a, b)| are_halves(&routes[a], &routes[b]))
        {
            routes.remove(b);
            routes[a].pop();
        }
        if routes.len() <= 1 {
            return routes.pop().unwrap_or_default();
        }
        self.guard = guard_of(&fork);
        if self.always_follows(block) {
            return fork;
        }
        let taken = routes.iter().map(|route| self.is_taken(&route[fork.len()..])).collect_vec();
        let yes = self.truth(true);
        let any = taken.into_iter().reduce(|a, b| self.select(a, yes, b)).expect("there are several");
        [fork, vec![((self.function.terminator(block), true), vec![Condition::Is(any, true)])]].concat()
    }

    /// Whether an iteration that passes its checks always gets from the block's immediate dominator to the block.
    fn always_follows(&self, block: Block) -> bool {
        let (loops, id) = (&self.analyses.loops, self.open.last().expect("a loop is being read").0);
        let (mut seen, mut work) = (FxHashSet::default(), Vec::from_iter(self.analyses.dominators.parent(block)));
        while let Some(next) = work.pop() {
            if next != block && loops.contains(id, next) && seen.insert(next) {
                work.extend(&self.function[next].succs);
            }
        }
        loops[id].latch.is_some_and(|latch| !seen.contains(&latch))
    }

    fn truth(&mut self, value: bool) -> Node {
        self.placeholder(Kind::Index(i128::from(value).into()), Type::BOOL)
    }

    fn select(&mut self, condition: Node, a: Node, b: Node) -> Node {
        self.operation(Op::Select, ir::Flags::empty(), self.nest.nodes[a].ty, &[condition, a, b], None)
    }

    fn is_taken(&mut self, turns: &[(Turn, Guard)]) -> Node {
        let (no, mut all) = (self.truth(false), None);
        for condition in guard_of(turns).into_iter().rev() {
            let (node, outcome) = match condition {
                Condition::Affine(poly) => (self.placeholder(Kind::Holds(poly), Type::BOOL), true),
                Condition::Is(node, outcome) => (node, outcome),
            };
            all = Some(match all {
                None if outcome => node,
                _ => {
                    let rest = all.unwrap_or_else(|| self.truth(true));
                    if outcome { self.select(node, rest, no) } else { self.select(node, no, rest) }
                }
            });
        }
        all.unwrap_or_else(|| self.truth(true))
    }

    /// A phi outside a header, as a choice by the way that was taken. `depth` is the length of its block's route.
    fn merge(&mut self, phi: Value, ways: &[(Block, Route)], depth: usize) -> Result<(), Refusal> {
        self.check_type(phi)?;
        let shared = (0..depth).take_while(|&turn| ways.iter().map(|way| way.1.get(turn)).all_equal()).count();
        // The way with no affine description goes last, where it needs no test.
        let is_opaque = |way: &&(Block, Route)| guard_of(&way.1[shared..]).iter().any(|turn| turn.affine().is_none());
        let mut merged = None;
        for (from, route) in ways.iter().sorted_by_key(is_opaque).rev() {
            let value = self.incoming(phi, *from)?;
            merged = Some(merged.map_or(value, |otherwise| {
                let taken = self.is_taken(&route[shared..]);
                self.select(taken, value, otherwise)
            }));
        }
        self.nodes.insert(phi, merged.ok_or(Reason::Control.at(phi))?);
        Ok(())
    }
}

fn guard_of(route: &[(Turn, Guard)]) -> Guard {
    route.iter().flat_map(|turn| turn.1.clone()).collect()
}
