//! Emits the items of a tree, for one point or for the rows and lanes of a spread.

use super::control::{Later, Span};
use super::{Copies, Emitter, Form, Spread};
use crate::analysis::affine::{Counter, Poly, Var};
use crate::ir::{Emit, Flags, Int, IntPred, Op, Sign, Type, Value};
use crate::nest::cost::data_type;
use crate::nest::tree::{Access, Condition, Item, Kind, Loop, Node, descend};
use itertools::Itertools;

/// One of a node's copies: its row, and its vector there.
type Place = (usize, usize);

impl Form {
    fn or(self, other: Self) -> Self {
        Self { by_row: self.by_row || other.by_row, by_lane: self.by_lane || other.by_lane }
    }
}

impl Emitter<'_> {
    fn row_count(&self) -> usize {
        self.spread.as_ref().map_or(1, |spread| spread.rows.len().max(1))
    }

    /// The form of a value that differs from point to point.
    pub(super) fn full_form(&self) -> Form {
        Form { by_row: self.row_count() > 1, by_lane: self.spread.is_some() }
    }

    fn part_count(&self, form: Form) -> usize {
        if form.by_lane { self.block.sizes.parts as usize } else { 1 }
    }

    pub(super) fn places(&self, form: Form) -> impl Iterator<Item = Place> + use<> {
        (0..if form.by_row { self.row_count() } else { 1 }).cartesian_product(0..self.part_count(form))
    }

    fn form_of(&self, mentions: impl Fn(Counter) -> bool) -> Form {
        let full = self.full_form();
        Form {
            by_row: full.by_row && self.block.rows.is_some_and(&mentions),
            by_lane: full.by_lane && mentions(self.block.lanes),
        }
    }

    fn form(&self, node: Node) -> Form {
        if self.nest.nodes[node].floats { self.own_form(node) } else { self.values[&node].form }
    }

    fn own_form(&self, node: Node) -> Form {
        let def = &self.nest.nodes[node];
        let own = match &def.kind {
            Kind::Index(poly) | Kind::Holds(poly) => self.form_of(|counter| poly.mentions(counter)),
            _ => self.form_of(|counter| def.accesses.iter().any(|access| access.address.mentions(counter))),
        };
        def.args.iter().fold(own, |form, &arg| form.or(self.form(arg)))
    }

    pub(super) fn scalar(&mut self, node: Node) -> Value {
        self.get(node, Form::default(), (0, 0))
    }

    pub(super) fn define(&mut self, node: Node, form: Form, values: Vec<Value>) {
        self.values.insert(node, Copies { form, values });
    }

    /// A copy of the node, for a user with this form.
    fn get(&mut self, node: Node, user: Form, (row, part): Place) -> Value {
        let form = self.form(node);
        let (row, part) = (if form.by_row { row } else { 0 }, if form.by_lane { part } else { 0 });
        let value = match self.nest.nodes[node].floats {
            true => self.compute(node, form, (row, part)),
            false => self.values[&node].values[row * self.part_count(form) + part],
        };
        if user.by_lane && !form.by_lane { self.splat(value) } else { value }
    }

    /// All copies of the node, as if it differed from point to point.
    pub(super) fn copies(&mut self, node: Node) -> Vec<Value> {
        let form = self.full_form();
        self.places(form).map(|place| self.get(node, form, place)).collect()
    }

    pub(super) fn splat(&mut self, value: Value) -> Value {
        let ty = self.vector_of(self.b.type_of(value));
        match self.b.as_constant(value).cloned() {
            Some(constant) => self.b.emit(Op::Const(constant), ty, &[]),
            None => self.b.emit(Op::Splat, ty, &[value]),
        }
    }

    fn compute(&mut self, node: Node, form: Form, place: Place) -> Value {
        let row = self.spread.as_ref().and_then(|spread| spread.rows.get(place.0).copied());
        let outer = self.b.origin;
        self.b.origin = self.nest.nodes[node].origin.or(outer);
        let value = self.at(self.block.rows.zip(row).as_slice(), |e| e.compute_in_row(node, form, place));
        self.b.origin = outer;
        value
    }

    fn compute_in_row(&mut self, node: Node, form: Form, place: Place) -> Value {
        let def = &self.nest.nodes[node];
        let ty = if form.by_lane { self.vector_of(def.ty) } else { def.ty };
        let args = def.args.iter().map(|&arg| self.get(arg, form, place)).collect_vec();
        match &def.kind {
            Kind::Host(value) => self.host(*value),
            Kind::Poison => self.b.poison(ty),
            Kind::Index(poly) => self.index(poly, ty, place.1),
            Kind::Holds(poly) => {
                let value = self.index(poly, ty.with_element(Type::I64), place.1);
                self.b.icmp_imm(IntPred::Sge, value, 0)
            }
            Kind::Op(op, flags) if flags.is_empty() && !matches!(op, Op::Call(_)) => self.b.emit(op.clone(), ty, &args),
            Kind::Op(op, flags) => self.b.push(op.clone(), ty, &args, *flags),
            Kind::Load | Kind::Store if form.by_lane => self.vector_access(node, place.1, args.first().copied()),
            Kind::Load | Kind::Store => {
                let at = self.address(&def.accesses[0].address);
                self.access(at, data_type(self.nest, node), def.accesses[0].align, args.first().copied())
            }
            Kind::Fill(_) | Kind::Copy => {
                let pointers = def.accesses.iter().map(|access| self.address(&access.address)).collect_vec();
                let (bytes, no) = (self.poly(&def.accesses[0].bytes), self.b.int(Type::BOOL, 0));
                match &def.kind {
                    Kind::Fill(call) => {
                        self.b.push(call.clone(), ty, &[pointers[0], args[0], bytes, no], Flags::empty())
                    }
                    _ => self.b.emit(Op::Copy, ty, &[pointers[0], pointers[1], bytes]),
                }
            }
            Kind::Carried => panic!("{node} is carried, and has no value here"),
        }
    }

    fn index(&mut self, poly: &Poly, ty: Type, part: usize) -> Value {
        let (lane, lanes) = (Var::Counter(self.block.lanes), self.block.sizes.lanes as usize);
        self.poly_with(poly, ty, |e, var| {
            let value = e.b.resize(e.var(var), ty.bits(), Sign::Signed);
            if !ty.is_vector() {
                return value;
            }
            let steps = (0..lanes).map(|index| Int::new(ty.bits(), part * lanes + index)).collect();
            let (value, steps) = (e.splat(value), e.b.emit(Op::ConstVector(steps), ty, &[]));
            if var == lane { e.b.add(value, steps) } else { value }
        })
    }

    /// A store of `value` if there is one, and otherwise a load.
    pub(super) fn access(&mut self, at: Value, ty: Type, align: u32, value: Option<Value>) -> Value {
        let align = align.min(ty.bytes());
        match value {
            Some(value) => self.b.emit(Op::Store { align }, Type::VOID, &[at, value]),
            None => self.b.emit(Op::Load { align }, ty, &[at]),
        }
    }

    /// The counter of the lane that is this far from the first.
    pub(super) fn lane(&mut self, offset: Value) -> (Counter, Value) {
        let counter = self.b.add(self.var(Var::Counter(self.block.lanes)), offset);
        let last = self.spread.as_ref().and_then(|spread| spread.last_lane);
        (self.block.lanes, last.map_or(counter, |last| self.min(counter, last)))
    }

    pub(super) fn vector_code(&mut self) -> &mut Spread {
        self.spread.as_mut().expect("this is vector code")
    }

    pub(super) fn vector_access(&mut self, node: Node, part: usize, value: Option<Value>) -> Value {
        if let Some(relay) = self.vector_code().relayed.iter().find(|relay| relay.0 == node) {
            return relay.1[part];
        }
        let (access, element) = (&self.nest.nodes[node].accesses[0], data_type(self.nest, node));
        let (ty, lanes) = (self.vector_of(element), self.block.sizes.lanes as usize);
        let panel =
            self.spread.iter().flat_map(|spread| &spread.panels).find(|panel| panel.0 == node).map(|panel| panel.1);
        if let Some(first) = panel {
            let at = self.b.advance_imm(first, (part * lanes) as i64 * i64::from(element.bytes()));
            return self.access(at, ty, access.align, value);
        } else if access.is_contiguous(self.block.lanes) {
            return self.adjacent_lanes(access, part * lanes, ty, value);
        }
        (0..lanes).fold(self.b.poison(ty), |vector, index| {
            let (offset, index) = (self.number((part * lanes + index) as i128), self.b.int(Type::I32, index));
            let lane = self.lane(offset);
            let at = self.at(&[lane], |e| e.address(&access.address));
            let stored = value.map(|value| self.b.emit(Op::ExtractLane, element, &[value, index]));
            let loaded = self.access(at, element, access.align, stored);
            if value.is_some() { loaded } else { self.b.emit(Op::InsertLane, ty, &[vector, loaded, index]) }
        })
    }

    /// As `access`, for the lanes from this one on of an access that is contiguous in them.
    pub(super) fn adjacent_lanes(&mut self, access: &Access, lane: usize, ty: Type, value: Option<Value>) -> Value {
        let step = access.address.step(self.block.lanes).expect("the access is contiguous") as i64;
        let (first, last) = (self.address(&access.address), i64::from(ty.lane_count() - 1));
        let at = self.b.advance_imm(first, step * lane as i64 + step.min(0) * last);
        let orient =
            |e: &mut Self, lanes| if step < 0 { e.shuffle(lanes, lanes, (0..ty.lane_count()).rev()) } else { lanes };
        let stored = value.map(|value| orient(self, value));
        let result = self.access(at, ty, access.align, stored);
        if value.is_some() { result } else { orient(self, result) }
    }

    /// The conditions of a guard that are tested. Vector code runs what depends on its lanes for all of them.
    fn tested<'g>(&self, guard: &'g [Condition]) -> Vec<&'g Condition> {
        let varying = if self.row_count() > 1 { self.band.counters() } else { vec![self.block.lanes] };
        guard.iter().filter(|condition| self.spread.is_none() || condition.ignores(&varying)).collect()
    }

    pub(super) fn guard<'g>(&mut self, conditions: impl IntoIterator<Item = &'g Condition>) -> Value {
        let yes = self.b.int(Type::BOOL, 1);
        conditions.into_iter().fold(yes, |before, condition| {
            let holds = match *condition {
                Condition::Affine(ref poly) => self.holds(poly),
                Condition::Is(node, outcome) => {
                    let value = self.scalar(node);
                    let value = self.b.freeze(value);
                    if outcome { value } else { self.b.not(value) }
                }
            };
            self.all([before, holds])
        })
    }

    pub(super) fn run(&mut self, items: &[Item]) {
        self.run_from(items, 0);
    }

    /// The first `known` tested conditions of each item hold here.
    fn run_from(&mut self, items: &[Item], known: usize) {
        let firsts = items.iter().map(|item| self.tested(&item.guard).get(known).copied()).collect_vec();
        let mut rest = items;
        for run in firsts.chunk_by(|a, b| a == b) {
            let items = rest.split_off(..run.len()).expect("the runs add up");
            let Some(condition) = run[0] else {
                items
                    .chunk_by(|a, b| a.node().is_some() && b.node().is_some())
                    .for_each(|items| self.run_unguarded(items));
                continue;
            };
            let (holds, outputs) = (self.guard([condition]), items.iter().flat_map(Item::outputs));
            let outputs = outputs.filter(|&node| self.nest.nodes[node].ty != Type::VOID).collect_vec();
            let yes = |e: &mut Self| {
                e.run_from(items, known + 1);
                outputs.iter().flat_map(|node| e.values[node].values.clone()).collect()
            };
            let no =
                |e: &mut Self, taken: &[Value]| taken.iter().map(|&value| e.b.poison(e.b.type_of(value))).collect();
            let mut joined = self.either(holds, yes, no).into_iter();
            for node in outputs {
                let values = &mut self.values.get_mut(&node).expect("it was just made").values;
                values.fill_with(|| joined.next().expect("each value was joined"));
            }
        }
    }

    /// One loop, or nodes. Those go row by row, which needs the fewest registers.
    fn run_unguarded(&mut self, items: &[Item]) {
        if let Some(inner) = items[0].as_loop() {
            if self.block.rows.unwrap_or(self.block.lanes) == inner.counter {
                return self.tiles();
            }
            let (span, starts) = (self.span(&inner.low, &inner.highs), self.starts(inner));
            let is_plain = self.spread.is_none()
                && !self.block.kernels.iter().any(|kernel| {
                    descend(&self.band.lanes.body[kernel.item..=kernel.item])
                        .iter()
                        .any(|item| std::ptr::eq(*item, &items[0]))
                });
            let state = self.iterate(inner, span, &starts, if is_plain { Later::Anything } else { Later::Nothing });
            return self.carry(inner.carried.iter().map(|carried| carried.after), &state);
        }
        for (row, node) in (0..self.row_count()).cartesian_product(items.iter().filter_map(Item::node).collect_vec()) {
            if row == 0 {
                self.define(node, self.own_form(node), Vec::new());
            }
            let form = self.values[&node].form;
            for part in (0..self.part_count(form)).filter(|_| row == 0 || form.by_row) {
                let value = self.compute(node, form, (row, part));
                self.values.entry(node).or_default().values.push(value);
            }
        }
    }

    pub(super) fn starts(&mut self, inner: &Loop) -> Vec<Value> {
        inner.carried.iter().flat_map(|carried| self.copies(carried.start)).collect()
    }

    pub(super) fn nexts(&mut self, inner: &Loop) -> Vec<Value> {
        inner.carried.iter().flat_map(|carried| self.copies(carried.next)).collect()
    }

    /// Gives each node its share of a loop's state.
    pub(super) fn carry(&mut self, nodes: impl Iterator<Item = Node>, state: &[Value]) {
        let form = self.full_form();
        nodes
            .zip_eq(state.chunks(self.places(form).count()))
            .for_each(|(node, values)| self.define(node, form, values.to_vec()));
    }

    /// Runs some iterations of a loop, and gives the state after them.
    pub(super) fn iterate(&mut self, inner: &Loop, span: Span, start: &[Value], later: Later) -> Vec<Value> {
        // LLVM cannot know that the loop's stores leave the addresses of rows alone.
        let unguarded =
            inner.body.iter().filter(|item| item.guard.is_empty() && self.spread.is_none()).filter_map(Item::node);
        let bases = unguarded.flat_map(|node| &self.nest.nodes[node].accesses).map(|access| &access.address.base);
        let fixed = bases
            .filter(|base| base.table().is_some_and(|entry| !entry.mentions(inner.counter)))
            .unique()
            .collect_vec();
        let runs = if fixed.is_empty() { self.b.int(Type::BOOL, 1) } else { self.b.icmp(IntPred::Slt, span.0, span.1) };
        self.when(runs, start, |e| {
            let known = e.hoisted.len();
            for base in fixed {
                let pointer = e.base(base);
                e.hoisted.extend(base.table().map(|entry| (entry.clone(), pointer)));
            }
            let state = e.walk(span, start, later, |e, counter, state| {
                e.counters[inner.counter] = Some(counter);
                e.carry(inner.carried.iter().map(|carried| carried.inside), state);
                e.run(&inner.body);
                (e.plus(counter, 1), e.nexts(inner))
            });
            e.hoisted.truncate(known);
            state
        })
    }
}
