//! One vector loop: from the recurrences' scalar states, through whole blocks, to their new states.

use super::control::Odds;
use super::live::Live;
use super::{Generator, Wide, Width};
use crate::ir::{BinOp, Block, Effects, Emit, IntPred, LoopHints, MAX_SCRATCH_BYTES, MAX_SLOT_BYTES, Op, Type, Value};
use crate::plan::{Kind, Node, Reach, Region};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::collections::BTreeMap;

/// All that holds in one vector loop only.
pub struct VectorLoop {
    /// Stays open until the loop is done, for its invariants.
    pub preheader: Block,
    header: Block,
    /// In the body of a loop whose blocks may be short.
    pub live: Option<Live>,
    pub vectors: SecondaryMap<Node, Option<Wide>>,
    /// The values of the one lane that a serial region or a selection's is running for.
    pub lane: BTreeMap<Node, Value>,
    /// Masks that hold in at least one lane.
    pub occupied: Vec<Node>,
    /// Each phi of the header, and its value for the next block.
    carried: Vec<(Value, Value)>,
    /// The phis that hold each recurrence.
    pub holders: BTreeMap<Node, Vec<Value>>,
    /// The stack pointer before the loop, if it has taken scratch memory.
    stack: Option<Value>,
    /// The lanes that fail the guards since the last test, and whether one of those guards cancels.
    failing: Option<(Wide, bool)>,
    /// The blocks that failed tests lead to, and the failing lanes.
    stops: Vec<(Block, Wide)>,
}

impl Default for VectorLoop {
    fn default() -> Self {
        let (vectors, lane, occupied, carried, holders, failing, stops) = Default::default();
        Self {
            preheader: Block::new(0),
            header: Block::new(0),
            live: None,
            vectors,
            lane,
            occupied,
            carried,
            holders,
            stack: None,
            failing,
            stops,
        }
    }
}

impl Generator<'_, '_> {
    pub(super) fn start_recurrences(&mut self) {
        let plan = self.plan;
        for node in plan.find(Kind::is_recurrence) {
            let starts = match plan[node].kind {
                Kind::Phi if !matches!(plan[plan.outermost(node)].kind, Kind::Serial(_)) => continue,
                Kind::Count => vec![self.done],
                Kind::Compose(_, distance) => {
                    plan[node].args[..distance as usize].iter().map(|&start| self.scalar(start)).collect()
                }
                Kind::Selection(..) => plan[node].args[2..].iter().map(|&start| self.scalar(start)).collect(),
                Kind::Reduce(crate::plan::Fold::Moment) => {
                    vec![self.scalar(plan.start(node)), self.int(plan[node].ty, 0)]
                }
                _ => vec![self.scalar(plan.start(node))],
            };
            self.states.insert(node, starts);
        }
    }

    /// Runs at least one block, and then more while there is room below `limit`. Gives the header, and the
    /// limit for a later loop.
    pub(super) fn vector_loop(&mut self, width: Width, limit: Value) -> (Block, Value) {
        let (plan, preheader, header) = (self.plan, self.builder.block, self.builder.new_block());
        (self.width, self.current) = (width, VectorLoop { preheader, header, ..VectorLoop::default() });
        self.fence();
        let first = self.done;
        let least = self.least_iterations(width);
        let last = self.sub(limit, least);
        self.builder.block = header;
        self.done = self.carry(|_| first);
        self.carry(|_| limit);
        self.current.live = self.live_lanes(limit);
        for &node in &plan[Region::BODY].nodes {
            self.test_guards_before(node);
            self.recipe(node);
        }
        self.test_guards();
        for recall in plan.find(|kind| matches!(kind, Kind::Recall(_))) {
            let [phi, stored] = [recall, plan.stored(recall)].map(|node| self.vector(node)[0]);
            self.carry_on(phi, stored);
        }
        let block = self.live_in(width.parts);
        let next = self.add(self.done, block);
        self.current.live = None;
        self.carry_on(self.done, next);

        let (phis, nexts): (Vec<_>, Vec<_>) = self.current.carried.iter().copied().unzip();
        let (latch, exit, has_room) = (self.builder.block, self.new_merge(&phis), self.icmp(IntPred::Ule, next, last));
        phis.iter().zip(&nexts).for_each(|(&phi, &next)| self.builder.add_incoming(phi, latch, next));
        self.feed(&exit, &nexts);
        self.fork(has_room, Odds::Likely, [header, exit.block]);
        self.builder.function[latch].hints = self.vector_hints();
        self.in_block(preheader, |this| this.builder.jump(header));

        // With nothing to carry or to store, the lanes before the first that fails are done too.
        let can_skip = self.current.stops.len() == 1 && self.states.is_empty() && plan.find(Kind::writes).is_empty();
        for (stop, failing) in std::mem::take(&mut self.current.stops) {
            self.builder.block = stop;
            let mut values = phis.clone();
            if can_skip {
                let passed = self.first_lane(&failing);
                let copies = self.binary_imm(BinOp::UDiv, passed, plan.rolled);
                let passed = self.binary_imm(BinOp::Mul, copies, plan.rolled);
                // No block can start there, and it might not be aligned as the caps assume.
                values[..2].fill(self.add(self.done, passed));
            }
            self.go_to(&exit, &values);
        }
        self.builder.block = exit.block;
        self.done = exit.phis[0];
        let limit = exit.phis[1];
        self.fence();
        let after: BTreeMap<_, _> = phis.into_iter().zip(exit.phis).collect();
        for (node, holders) in std::mem::take(&mut self.current.holders) {
            self.builder.origin = plan[node].origin;
            self.conclude(node, &holders.iter().map(|holder| after[holder]).collect::<Vec<_>>());
        }
        if let Some(stack) = self.current.stack.take() {
            self.builder.restore_stack(stack);
        }
        (header, limit)
    }

    pub(super) fn vector_hints(&self) -> LoopHints {
        let (function, loops) = (self.env.function(), &self.env.analyses.loops);
        let keep_small = loops[self.scalar.id].blocks.iter().any(|&block| function[block].hints.keep_small);
        LoopHints { is_vectorized: true, keep_rolled: true, keep_small, ..LoopHints::default() }
    }

    /// Memory that lasts until the loop's recipes are concluded.
    pub(super) fn scratch(&mut self, bytes: u64) -> Value {
        self.before_loop(|this| {
            if !this.env.has_scratch(this.scalar.header) {
                return this.emit(Op::Alloca { bytes, align: 16 }, this.plan.layout.pointer, &[]);
            }
            this.current.stack.get_or_insert_with(|| this.builder.save_stack());
            this.emit(Op::Scratch { bytes, align: 16 }, this.plan.layout.pointer, &[])
        })
    }

    /// The most that `scratch` can give.
    pub(super) fn scratch_limit(&self) -> u64 {
        if self.env.has_scratch(self.scalar.header) { MAX_SCRATCH_BYTES } else { MAX_SLOT_BYTES }
    }

    /// Keeps LLVM from drawing conclusions from the size of the loads that may pass their object's end.
    fn fence(&mut self) {
        let plan = self.plan;
        for load in plan.find(|kind| kind.access().is_some_and(|access| access.reach.may_leave_object())) {
            if !plan.is_invariant(plan.address(load)) {
                let start = self.scalar(plan.start(plan.address(load)));
                self.emit(Op::Fence, Type::VOID, &[start]);
            }
        }
    }

    /// A new phi of the header, whose first value is made in the preheader. It stays the same until `carry_on`.
    pub(super) fn carry(&mut self, start: impl FnOnce(&mut Self) -> Value) -> Value {
        let start = self.before_loop(start);
        let phi = self.builder.phi(self.current.header, self.type_of(start));
        self.builder.add_incoming(phi, self.current.preheader, start);
        self.current.carried.push((phi, phi));
        phi
    }

    /// What `carry_on` has given the phi.
    pub(super) fn carried_next(&self, phi: Value) -> Option<Value> {
        self.current.carried.iter().find(|carried| carried.0 == phi).map(|carried| carried.1)
    }

    pub(super) fn carry_on(&mut self, phi: Value, next: Value) {
        self.current.carried.iter_mut().filter(|carried| carried.0 == phi).for_each(|carried| carried.1 = next);
    }

    /// As `carry`, for a phi whose last value `conclude` gets.
    pub(super) fn hold(&mut self, node: Node, start: impl FnOnce(&mut Self) -> Value) -> Value {
        let phi = self.carry(start);
        self.current.holders.entry(node).or_default().push(phi);
        phi
    }

    pub(super) fn before_loop<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.in_block(self.current.preheader, work)
    }

    pub(super) fn recipe(&mut self, node: Node) {
        self.builder.origin = self.plan[node].origin;
        match &self.plan[node].kind {
            Kind::Op(_) => self.operation(node),
            Kind::Lane => self.scalars[node] = Some(self.count(0)),
            Kind::Induction(Region::BODY) => self.induction(node),
            // These are made along with their region or their recipe.
            Kind::Induction(_) | Kind::Phi | Kind::Active | Kind::Repeat | Kind::Part(_) => {}
            Kind::Guard(cause) => self.guard(node, cause.cancels()),
            Kind::Load(access) => self.load(node, *access),
            Kind::LoadBytes(access) => self.load_bytes(node, *access),
            Kind::Store(access) => self.store(node, *access),
            Kind::LoadGroup(access, group) => self.load_group(node, *access, group),
            Kind::StoreGroup(access, group) => self.store_group(node, *access, group),
            Kind::Spread(access, pace) => self.spread(node, *access, *pace),
            Kind::LoadBit(order) => self.load_bit(node, *order),
            Kind::StoreBit(order) => self.store_bit(node, *order),
            Kind::Recall(access) => self.recall(node, *access),
            Kind::Lookup(length, reach) => self.lookup(node, *length, *reach),
            Kind::Pick(bytes) => self.pick_constant(node, bytes),
            Kind::Call(callee) => self.call(node, callee),
            Kind::Count => self.count_lanes(node),
            Kind::Compress(access) => self.compress(node, *access),
            Kind::Expand(access) => self.expand(node, *access),
            Kind::Previous => self.previous(node),
            Kind::Scan(op) => self.scan(node, op),
            Kind::Reduce(fold) => self.reduce(node, fold),
            Kind::Compose(algebra, distance) => self.composition(node, algebra, *distance),
            Kind::Carryless(matrix) => self.carryless(node, matrix),
            Kind::Selection(order, region) => self.selection(node, *order, *region),
            Kind::Loop(region) => self.inner_loop(node, *region),
            Kind::Serial(region) => self.serial(*region),
            kind => panic!("`{kind}` is in the body"),
        }
    }

    /// Frozen one by one: a lane that fails an early guard may make a later one poison.
    fn guard(&mut self, node: Node, cancels: bool) {
        let condition = self.plan.condition(node);
        let fails = self.count_overflows(condition).unwrap_or_else(|| self.vector(condition));
        let fails = self.map(&fails, Self::freeze);
        self.current.failing = Some(match self.current.failing.take() {
            Some((earlier, cancelled)) => {
                (self.zip(&earlier, &fails, |this, a, b| this.binary(BinOp::Or, a, b)), cancelled || cancels)
            }
            None => (fails, cancels),
        });
    }

    fn test_guards_before(&mut self, node: Node) {
        let plan = self.plan;
        let members = match plan[node].kind {
            Kind::Serial(region) => plan[region].nodes.clone(),
            _ => vec![node],
        };
        let cancels = self.current.failing.as_ref().is_some_and(|failing| failing.1);
        let must_wait = |member: Node| {
            let kind = &plan[member].kind;
            let is_safe = kind.access().is_some_and(|access| matches!(access.reach, Reach::Object | Reach::Neighbour));
            kind.effects().contains(Effects::TRAPS) && !is_safe && (cancels || !plan.is_plain_load(member))
        };
        if members.into_iter().any(must_wait) {
            self.test_guards();
        }
    }

    fn test_guards(&mut self) {
        if let Some((failing, _)) = self.current.failing.take() {
            let (stop, any) = (self.new_merge(&[]), self.any(&failing));
            self.go_to_if(any, Odds::Rare, &stop, &[]);
            self.current.stops.push((stop.block, failing));
        }
    }
}
