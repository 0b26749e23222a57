//! Walks over a plan, and questions about its recipes.

use super::{Kind, Node, Plan, Reach, Region, edit::Mapping};
use crate::ir::{Emit, Int, Op, Sign, Type};
use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
use std::collections::BTreeSet;

impl Plan {
    /// The placed recipes of a region and those nested in it, in order, each owner before its region.
    pub fn within(&self, region: Region) -> Vec<Node> {
        let mut nodes = Vec::new();
        for &node in &self[region].nodes {
            nodes.push(node);
            nodes.extend(self[node].kind.region().into_iter().flat_map(|inner| self.within(inner)));
        }
        nodes
    }

    pub fn placed(&self) -> Vec<Node> {
        [Region::ENTRY, Region::BODY, Region::RESUME].into_iter().flat_map(|region| self.within(region)).collect()
    }

    /// The recipes of the body and its nested regions whose kind passes the test.
    pub fn find(&self, test: impl Fn(&Kind) -> bool) -> Vec<Node> {
        self.within(Region::BODY).into_iter().filter(|&node| test(&self[node].kind)).collect()
    }

    /// Whether the fast path may hand over to scalar steps and then go on.
    pub fn pauses(&self) -> bool {
        self.placed().into_iter().any(|node| self[node].kind.pauses())
    }

    /// The phis of the vector loop itself.
    pub fn phis(&self) -> Vec<Node> {
        self[Region::BODY].nodes.iter().copied().filter(|&node| self[node].kind == Kind::Phi).collect()
    }

    pub fn finish(&self) -> Option<Node> {
        self[Region::RESUME].nodes.iter().copied().find(|&node| self[node].kind == Kind::Finish)
    }

    pub fn position(&self, node: Node) -> usize {
        self[self[node].region].nodes.iter().position(|&other| other == node).expect("the recipe is placed")
    }

    /// The `Repeat`, `Yield` or `Resume` that ends a region.
    pub fn terminator(&self, region: Region) -> Node {
        *self[region].nodes.last().expect("the region has a terminator")
    }

    /// The recipe of the body that is `node` or runs it.
    pub fn outermost(&self, node: Node) -> Node {
        self[self[node].region].owner.map_or(node, |owner| self.outermost(owner))
    }

    pub fn deepest(&self, nodes: &[Node]) -> Region {
        let regions = nodes.iter().map(|&node| self[node].region);
        regions.max_by_key(|&region| self[region].depth).unwrap_or(Region::ENTRY)
    }

    pub fn is_invariant(&self, node: Node) -> bool {
        self[node].region == Region::ENTRY
    }

    /// Whether `node` is the same in every iteration of `region`, where it is in scope.
    pub fn is_outside(&self, node: Node, region: Region) -> bool {
        self[self[node].region].depth < self[region].depth
    }

    pub fn op(&self, node: Node) -> Option<(&Op, &[Node])> {
        match &self[node].kind {
            Kind::Op(op) => Some((op, &self[node].args)),
            _ => None,
        }
    }

    pub fn args<const N: usize>(&self, node: Node) -> [Node; N] {
        self[node].args[..N].try_into().expect("the slice has this length")
    }

    /// A constant's signed value.
    pub fn small(&self, node: Node) -> Option<i64> {
        self.as_constant(node)?.to_i64()
    }

    pub fn is_true(&self, node: Node) -> bool {
        self.as_constant(node).is_some_and(Int::is_all_ones)
    }

    pub fn is_zero(&self, node: Node) -> bool {
        self.as_constant(node).is_some_and(Int::is_zero)
    }

    pub fn truth(&mut self, value: bool) -> Node {
        self.int(Type::BOOL, value)
    }

    /// The mask of a load, store or call.
    pub fn mask(&self, node: Node) -> Option<Node> {
        matches!(self[node].kind, Kind::Load(_) | Kind::Store(_) | Kind::Call(_))
            .then(|| self[node].args.last())?
            .copied()
    }

    /// Whether nothing in the loop uses the recurrence.
    pub fn is_only_final(&self, node: Node) -> bool {
        self[node].users.iter().all(|&user| self[user].region == Region::RESUME)
    }

    pub fn has_first_fault_loads(&self) -> bool {
        !self.find(|kind| kind.access().is_some_and(|access| access.reach == Reach::FirstFault)).is_empty()
    }

    pub fn never_runs(&self, node: Node) -> bool {
        self.mask(node).is_some_and(|mask| self.is_zero(mask))
    }

    /// Whether the recipe loads in all lanes from addresses that no data has a say in.
    pub fn is_plain_load(&self, node: Node) -> bool {
        self[node].kind.access().is_some()
            && !self[node].kind.writes()
            && self[node].args.iter().all(|&arg| self.inputs(arg).is_empty())
    }

    /// The type of one element that a memory recipe reads or writes.
    pub fn accessed_type(&self, node: Node) -> Type {
        match self[node].kind {
            Kind::Store(_) | Kind::StoreGroup(..) => self[self.stored(node)].ty,
            Kind::Compress(_) => self[self.stored(node)].ty,
            Kind::LoadBit(_) | Kind::StoreBit(_) => Type::I8,
            _ => self[node].ty,
        }
    }

    /// `roots` and the floating recipes that they are computed from, with the placed ones where that ends.
    pub fn expression(&self, roots: &[Node]) -> BTreeSet<Node> {
        self.floating_closure(roots).collect()
    }

    fn floating_closure(&self, roots: &[Node]) -> impl Iterator<Item = Node> {
        closure(self, roots, |node| if self[node].kind.floats() { &self[node].args[..] } else { &[] }.iter().copied())
    }

    /// The placed recipes of the loop that `node` is computed from directly.
    pub fn inputs(&self, node: Node) -> Vec<Node> {
        let is_input = |&other: &Node| !self[other].kind.floats() && !self.is_invariant(other);
        self.floating_closure(&[node]).filter(is_input).collect()
    }

    /// The recipes in the expression of `root` whose only input is `input`.
    pub fn functions_of(&self, input: Node, root: Node) -> Vec<Node> {
        let all = self.expression(&[root]);
        let is_step = |user: &Node| self[*user].kind.floats() && all.contains(user);
        let steps = |node: Node| self[node].users.iter().copied().filter(is_step);
        let (own, others): (Vec<_>, Vec<_>) = self.inputs(root).into_iter().partition(|&other| other == input);
        let mixed: BTreeSet<_> = closure(self, &others, steps).collect();
        closure(self, &own, steps).filter(|node| !mixed.contains(node)).collect()
    }

    /// `roots` and all that they depend on, in this iteration or earlier ones.
    pub fn slice(&self, roots: &[Node]) -> BTreeSet<Node> {
        closure(self, roots, |node| {
            let nested = self[node].kind.region().into_iter().flat_map(|region| &self[region].nodes);
            self[node].args.iter().chain(nested).copied()
        })
        .collect()
    }

    /// `node` and all that depends on it, in this iteration or later ones.
    pub fn dependents(&self, node: Node) -> BTreeSet<Node> {
        closure(self, &[node], |node| self[node].users.iter().chain(&self[self[node].region].owner).copied()).collect()
    }

    pub fn induction(&mut self, region: Region, start: Node, step: Node) -> Node {
        self.float(Kind::Induction(region), self[start].ty, &[start, step])
    }

    /// The start and step of a value that is an induction of `region`, or is fixed there.
    pub fn as_induction(&mut self, node: Node, region: Region) -> Option<(Node, Node)> {
        if self[node].kind == Kind::Induction(region) {
            return Some(self.args(node).into());
        }
        let ty = self[node].ty;
        (self.is_outside(node, region) && (ty.is_int() || ty.is_ptr())).then(|| (node, self.int(ty.as_int(), 0)))
    }

    /// The iteration's number plus `start`.
    pub fn counter(&mut self, start: Node) -> Node {
        let one = self.int_like(start, 1);
        self.induction(Region::BODY, start, one)
    }

    /// The values of the host and of memory that these invariants are computed from.
    pub fn unknowns(&self, roots: &[Node]) -> Vec<Node> {
        let is_unknown = |&node: &Node| !matches!(self.op(node), Some((Op::Const(_), _) | (_, [_, ..])));
        self.floating_closure(roots).filter(is_unknown).collect()
    }

    /// `start + step * count`, for an unsigned count of any width.
    pub fn stepped(&mut self, start: Node, step: Node, count: Node) -> Node {
        let count = self.resize(count, self[step].ty.bits(), Sign::Unsigned);
        let distance = self.mul(count, step);
        self.advance(start, distance)
    }

    /// `node` in iteration `count` of `region`. Placed recipes there must be in the mapping.
    pub fn at_iteration(&mut self, node: Node, region: Region, count: Node, mapping: &mut Mapping) -> Node {
        for other in self.expression(&[node]) {
            if self[other].kind == Kind::Induction(region) {
                let [start, step] = self.args(other);
                let value = self.stepped(start, step, count);
                mapping.insert(other, value);
            }
        }
        self.substitute(node, mapping)
    }
}

/// Planning spends much of its time here, so the nodes are marked in a bit set.
fn closure<I: Iterator<Item = Node>>(
    plan: &Plan,
    roots: &[Node],
    next: impl Fn(Node) -> I,
) -> impl Iterator<Item = Node> {
    let (mut seen, mut work) = (FixedBitSet::with_capacity(plan.recipes.len()), SmallVec::<[_; 32]>::from(roots));
    while let Some(node) = work.pop() {
        if !seen.put(node.index()) {
            work.extend(next(node));
        }
    }
    seen.into_ones().map(Node::new)
}
