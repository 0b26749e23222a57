//! Emits a block in the order that `nest::block` describes.

use super::control::{Later, Span};
use super::{Emitter, Form, Spread};
use crate::analysis::affine::Var;
use crate::ir::{BinOp, CastOp, Emit, IntPred, LoopHints, MAX_SCRATCH_BYTES, Op, Sign, Type, Value};
use crate::nest::block::Kernel;
use crate::nest::cost::data_type;
use crate::nest::tree::{Condition, Item, Loop, Node};
use itertools::Itertools;
use rustc_hash::FxHashMap;

const ALIGNMENT: u32 = 64;

/// Where the parts of scratch memory are.
#[derive(Default)]
pub struct Scratch {
    start: Option<Value>,
    slots: FxHashMap<Node, u32>,
    panels: FxHashMap<Node, u32>,
    /// The counters of the first row and lane in the slots.
    origin: (Option<Value>, Option<Value>),
}

/// The points that are run together.
#[derive(Clone)]
pub struct Strip {
    rows: Span,
    /// The lanes that are new. The last strip may start earlier, and repeat the kernels of some.
    lanes: Span,
    /// The lanes of the kernels.
    first_lane: Value,
    last_lane: Value,
    /// For each kernel, whether it runs, and which iterations.
    kernels: Vec<(Value, Span)>,
}

impl Emitter<'_> {
    pub(super) fn reserve_scratch(&mut self) {
        let (block, sizes) = (self.block, self.block.sizes);
        let size = |node| data_type(self.nest, node).bytes();
        let mut end = 0;
        for kernel in &block.kernels {
            // Kernels run one after another, so their panels share the room.
            let mut next = 0;
            for &node in &kernel.panels {
                self.scratch.panels.insert(node, next);
                next += size(node) * sizes.width() * sizes.depth;
            }
            end = end.max(next);
        }
        let slots = block
            .point_slots
            .iter()
            .map(|&node| (node, sizes.width()))
            .chain(block.row_slots.iter().map(|&node| (node, 1)));
        // The widest types go first, so that each slot is aligned for its own.
        for (node, count) in slots.sorted_by_key(|slot| std::cmp::Reverse(size(slot.0))) {
            self.scratch.slots.insert(node, end);
            end += size(node) * count * sizes.tile;
        }
        // Asking for the alignment would make every call of the function realign its frame.
        let bytes = u64::from(end + ALIGNMENT);
        assert!(bytes <= MAX_SCRATCH_BYTES, "a block needs {bytes} bytes of scratch memory");
        let memory = self.b.emit(Op::Scratch { bytes, align: 16 }, self.b.function.layout.pointer, &[]);
        let address = self.b.resize(memory, 64, Sign::Unsigned);
        let negated = self.b.neg(address);
        let padding = self.b.binary_imm(BinOp::And, negated, ALIGNMENT - 1);
        self.scratch.start = Some(self.b.advance(memory, padding));
    }

    fn in_scratch(&mut self, offset: u32) -> Value {
        self.b.advance_imm(self.scratch.start.expect("it is reserved"), offset.into())
    }

    /// The lanes of a panel for the iteration that is this far from its first.
    pub(super) fn panel(&mut self, node: Node, iteration: Value) -> Value {
        let start = self.in_scratch(self.scratch.panels[&node]);
        self.b.index(start, iteration, (data_type(self.nest, node).bytes() * self.block.sizes.width()).into())
    }

    /// Stores the copies of a node for the current points, or loads them if there are none.
    fn slot(&mut self, node: Node, values: Option<&[Value]>) -> Vec<Value> {
        let (element, sizes) = (self.nest.nodes[node].ty, self.block.sizes);
        let is_per_point = self.block.point_slots.contains(&node);
        let form = Form { by_lane: is_per_point && self.spread.is_some(), ..self.full_form() };
        let ty = if form.by_lane { self.vector_of(element) } else { element };
        let stored = if element == Type::BOOL { ty.with_element(Type::I8) } else { ty };
        let (size, start) = (i64::from(element.bytes()), self.in_scratch(self.scratch.slots[&node]));
        let places = self.places(form);
        let copy = |(index, (row, part)): (usize, (usize, usize))| {
            let mut at = start;
            if let Some((counter, first)) = self.block.rows.zip(self.scratch.origin.0) {
                let own = self.spread.as_ref().and_then(|spread| spread.rows.get(row).copied());
                let row = self.b.sub(own.unwrap_or_else(|| self.var(Var::Counter(counter))), first);
                at = self.b.index(at, row, size * if is_per_point { sizes.width().into() } else { 1 });
            }
            if let Some(first) = self.scratch.origin.1.filter(|_| is_per_point) {
                let lane = if form.by_lane {
                    self.number(part as u32 * sizes.lanes)
                } else {
                    self.b.sub(self.var(Var::Counter(self.block.lanes)), first)
                };
                at = self.b.index(at, lane, size);
            }
            let value = values.map(|values| self.b.cast(CastOp::ZExt, values[index], stored));
            let result = self.access(at, stored, element.bytes(), value);
            if value.is_some() { result } else { self.b.cast(CastOp::Trunc, result, ty) }
        };
        places.enumerate().map(copy).collect()
    }

    /// Gives the nodes the values in their slots. Those that turn out to be unused are dropped later.
    fn restore(&mut self, nodes: &[Node]) {
        for &node in nodes {
            let by_lane = self.spread.is_some() && self.block.point_slots.contains(&node);
            let values = self.slot(node, None);
            self.define(node, Form { by_lane, ..self.full_form() }, values);
        }
    }

    fn load_state(&mut self, of: &Loop) -> Vec<Value> {
        of.carried.iter().flat_map(|carried| self.slot(carried.inside, None)).collect()
    }

    fn store_state(&mut self, of: &Loop, state: &[Value]) {
        let copies = state.len() / of.carried.len().max(1);
        for (index, carried) in of.carried.iter().enumerate() {
            self.slot(carried.inside, Some(&state[index * copies..][..copies]));
        }
    }

    /// Stores those of the items' outputs that have a slot.
    fn save(&mut self, items: &[Item]) {
        for node in items
            .iter()
            .flat_map(|item| item.outputs())
            .filter(|node| self.scratch.slots.contains_key(node))
            .collect_vec()
        {
            let values = self.copies(node);
            self.slot(node, Some(&values));
        }
    }

    pub(super) fn tiles(&mut self) {
        let (band, tile) = (self.band, self.block.sizes.tile);
        let Some((outer, _)) = band.rows else {
            let only = (self.number(0), self.number(1));
            self.tile(only);
            return self.leave_lane_loop();
        };
        let (span, start) = (self.span(&outer.low, &outer.highs), self.starts(outer));
        let state = self.repeat(span, tile, &start, |e, first, state| {
            let end = e.plus(first, tile);
            let rows = (first, e.min(end, span.1));
            e.scratch.origin.0 = Some(first);
            e.tile(rows);
            e.each_row(rows, state, |e, state| {
                e.restore(&e.block.row_slots);
                e.leave_lane_loop();
                e.carry(outer.carried.iter().map(|carried| carried.inside), state);
                e.run(band.after());
                e.nexts(outer)
            })
        });
        self.carry(outer.carried.iter().map(|carried| carried.after), &state);
    }

    fn leave_lane_loop(&mut self) {
        let state = self.load_state(self.band.lanes);
        self.carry(self.band.lanes.carried.iter().map(|carried| carried.after), &state);
    }

    fn each_row(
        &mut self,
        rows: Span,
        start: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some(counter) = self.block.rows else { return body(self, start) };
        self.repeat(rows, 1, start, |e, row, state| e.at(&[(counter, row)], |e| body(e, state)))
    }

    /// Whether the current row has lanes in `window`, and which.
    fn lanes_of_row(&mut self, window: Option<Span>) -> (Value, Span) {
        let (low, high) = self.span(&self.band.lanes.low, &self.band.lanes.highs);
        let (low, high) = window.map_or((low, high), |window| (self.max(low, window.0), self.min(high, window.1)));
        let tests = [self.guard(self.band.guard()), self.b.icmp(IntPred::Slt, low, high)];
        (self.all(tests), (low, high))
    }

    /// The span that holds nothing, and that `widen` makes into any other.
    fn no_span(&mut self) -> [Value; 2] {
        [self.number(i64::MAX), self.number(i64::MIN)]
    }

    fn widen(&mut self, known: &[Value], (low, high): Span) -> Vec<Value> {
        vec![self.min(known[0], low), self.max(known[1], high)]
    }

    fn tile(&mut self, rows: Span) {
        let (band, width, nothing) = (self.band, self.block.sizes.width(), self.no_span());
        let lanes = self.each_row(rows, &nothing, |e, known| {
            e.run(band.before());
            e.save(band.before());
            let start = e.starts(band.lanes);
            e.store_state(band.lanes, &start);
            let (has_lanes, span) = e.lanes_of_row(None);
            if band.rows.is_some() { e.when(has_lanes, known, |e| e.widen(known, span)) } else { vec![span.0, span.1] }
        });
        self.for_each((lanes[0], lanes[1]), width, |e, first| {
            let strip = e.strip(rows, (lanes[0], lanes[1]), first);
            e.scratch.origin.1 = Some(strip.first_lane);
            let used = e.stage(&strip, 0);
            for (index, kernel) in e.block.kernels.iter().enumerate() {
                let (runs, span) = strip.kernels[index];
                let has_rows = e.b.icmp(IntPred::Slt, used.0, used.1);
                let runs = e.all([runs, has_rows]);
                e.only_if(runs, |e| e.kernel(kernel, &strip, used, span));
                e.stage(&Strip { rows: used, ..strip.clone() }, index + 1);
            }
        });
    }

    fn strip(&mut self, rows: Span, all: Span, first: Value) -> Strip {
        let (block, width) = (self.block, self.block.sizes.width());
        let end = self.plus(first, width);
        let lanes = (first, self.min(end, all.1));
        let (latest, last_lane) = (self.plus(lanes.1, -i128::from(width)), self.plus(lanes.1, -1));
        let may_repeat = block.kernels.iter().all(|kernel| !kernel.stores)
            && block.kernels.iter().any(|kernel| kernel.needs_all_lanes);
        let first_lane = if may_repeat { self.max(latest, all.0) } else { first };
        let is_full = self.b.icmp(IntPred::Eq, first_lane, latest);
        // Bounds and guards are affine, so what holds at the corners holds in between.
        let last_row = self.plus(rows.1, -1);
        let corners = [rows.0, last_row].into_iter().cartesian_product([first_lane, last_lane]);
        let corners = corners
            .map(|(row, lane)| {
                block.rows.map(|counter| (counter, row)).into_iter().chain([(block.lanes, lane)]).collect_vec()
            })
            .collect_vec();
        let common = |kernel: &Kernel| {
            let (inner, guard) = (self.band.kernel(kernel), &self.band.lanes.body[kernel.item].guard);
            let (mut tests, mut common) = (Vec::from_iter(kernel.needs_all_lanes.then_some(is_full)), None);
            for corner in &corners {
                let (holds, (low, high)) = self.at(corner, |e| (e.guard(guard), e.span(&inner.low, &inner.highs)));
                common =
                    Some(common.map_or((low, high), |known: Span| (self.max(known.0, low), self.min(known.1, high))));
                tests.push(holds);
            }
            let common = common.expect("there are corners");
            tests.push(self.b.icmp(IntPred::Slt, common.0, common.1));
            (self.all(tests.into_iter().unique()), common)
        };
        Strip { rows, lanes, first_lane, last_lane, kernels: block.kernels.iter().map(common).collect() }
    }

    /// Gives the rows that have points in the strip.
    fn stage(&mut self, strip: &Strip, index: usize) -> Span {
        let (block, band, nothing) = (self.block, self.band, self.no_span());
        let is_last = index == block.kernels.len();
        let used = self.each_row(strip.rows, &nothing, |e, known| {
            let (has_lanes, lanes) = e.lanes_of_row(Some(strip.lanes));
            e.when(has_lanes, known, |e| {
                e.restore(&block.row_slots);
                let one_by_one = |e: &mut Self, _: &[Value]| {
                    let start = if is_last { e.load_state(band.lanes) } else { Vec::new() };
                    let state = e.repeat(lanes, 1, &start, |e, lane, state| {
                        e.counters[block.lanes] = Some(lane);
                        e.carry(band.lanes.carried.iter().take(state.len()).map(|carried| carried.inside), state);
                        e.points(strip, index);
                        if is_last { e.nexts(band.lanes) } else { Vec::new() }
                    });
                    if is_last {
                        e.store_state(band.lanes, &state);
                    }
                    Vec::new()
                };
                if block.stages[index].is_vector {
                    let count = e.b.sub(lanes.1, lanes.0);
                    let is_whole = e.b.icmp_imm(IntPred::Eq, count, block.sizes.width());
                    let is_ready = e.all(
                        index.checked_sub(1).map(|previous| strip.kernels[previous].0).into_iter().chain([is_whole]),
                    );
                    let at_once = |e: &mut Self| {
                        e.counters[block.lanes] = Some(lanes.0);
                        e.spread = Some(Spread::default());
                        e.points(strip, index);
                        e.spread = None;
                        Vec::new()
                    };
                    e.either(is_ready, at_once, one_by_one);
                } else {
                    one_by_one(e, &[]);
                }
                let row = block.rows.map_or(strip.rows.0, |counter| e.var(Var::Counter(counter)));
                let next = e.plus(row, 1);
                e.widen(known, (row, next))
            })
        });
        (used[0], used[1])
    }

    /// A stage for the current points, with what the kernels beside it leave to them.
    fn points(&mut self, strip: &Strip, index: usize) {
        let (block, band) = (self.block, self.band);
        let mut first = 0;
        if let Some(previous) = index.checked_sub(1) {
            let (kernel, (ran, common)) = (&block.kernels[previous], strip.kernels[previous]);
            self.restore(&block.point_slots);
            let inner = band.kernel(kernel);
            let mut state = self.load_state(inner);
            if self.spread.is_none() {
                state = self.leftovers(kernel, &state, |e, own| (e.b.select(ran, common.1, own.0), own.1));
            }
            self.carry(inner.carried.iter().map(|carried| carried.after), &state);
            first = kernel.item;
        }
        self.run(&band.lanes.body[block.stages[index].items.clone()]);
        let Some(kernel) = block.kernels.get(index) else { return };
        self.save(&band.lanes.body[first..kernel.item]);
        let (inner, (runs, common)) = (band.kernel(kernel), strip.kernels[index]);
        let mut state = self.starts(inner);
        if kernel.is_ragged[0] {
            state = self.leftovers(kernel, &state, |e, own| (own.0, e.b.select(runs, common.0, own.0)));
        }
        self.store_state(inner, &state);
    }

    /// Runs a part of the current point's own iterations of a kernel.
    fn leftovers(
        &mut self,
        kernel: &Kernel,
        state: &[Value],
        part: impl FnOnce(&mut Self, Span) -> Span,
    ) -> Vec<Value> {
        let (inner, guard): (_, &[Condition]) = (self.band.kernel(kernel), &self.band.lanes.body[kernel.item].guard);
        let holds = self.guard(guard);
        self.when(holds, state, |e| {
            let own = e.span(&inner.low, &inner.highs);
            let span = part(e, own);
            e.iterate(inner, span, state, Later::Nothing)
        })
    }

    fn kernel(&mut self, kernel: &Kernel, strip: &Strip, rows: Span, span: Span) {
        let (inner, depth) = (self.band.kernel(kernel), self.block.sizes.depth);
        self.counters[self.block.lanes] = Some(strip.first_lane);
        let last_lane = (!kernel.needs_all_lanes).then_some(strip.last_lane);
        self.spread = Some(Spread { last_lane, ..Spread::default() });
        if kernel.panels.is_empty() {
            self.register_blocks(kernel, rows, span);
        } else {
            self.for_each(span, depth, |e, first| {
                let end = e.plus(first, depth);
                let span = (first, e.min(end, span.1));
                let (stores, loads): (Vec<_>, Vec<_>) =
                    kernel.panels.iter().partition(|&&node| e.nest.nodes[node].writes());
                loads.into_iter().for_each(|node| e.move_panel(node, inner.counter, span));
                e.register_blocks(kernel, rows, span);
                stores.into_iter().for_each(|node| e.move_panel(node, inner.counter, span));
            });
        }
        self.spread = None;
    }

    fn register_blocks(&mut self, kernel: &Kernel, rows: Span, span: Span) {
        let (block, inner) = (self.block, self.band.kernel(kernel));
        let lockstep = |e: &mut Self| {
            e.restore(&block.row_slots);
            e.restore(&block.point_slots);
            let start = e.load_state(inner);
            let (carried, start) = (start.len(), [start, e.fill_queues(kernel, span)].concat());
            let mut latch = None;
            let state = e.repeat(span, 1, &start, |e, counter, state| {
                e.counters[inner.counter] = Some(counter);
                e.carry(inner.carried.iter().map(|carried| carried.inside), &state[..carried]);
                let iteration = e.b.sub(counter, span.0);
                e.vector_code().panels = kernel.panels.iter().map(|&node| (node, e.panel(node, iteration))).collect();
                let queues = e.run_with_queues(kernel, span, &state[carried..]);
                latch = Some(e.b.block);
                [e.nexts(inner), queues].concat()
            });
            // A block of rows fills all issue slots, so that counting is felt.
            let is_dense = block.rows.is_some() && !kernel.panels.is_empty();
            if let Some(latch) = latch.filter(|_| is_dense) {
                e.b.function[latch].hints = LoopHints { is_vectorized: true, unroll: Some(2), ..LoopHints::default() };
            }
            e.store_state(inner, &state[..carried]);
        };
        if block.rows.is_none() {
            return lockstep(self);
        }
        let last = self.plus(rows.1, -1);
        self.for_each(rows, block.sizes.rows, |e, first| {
            // A row past the end repeats the last one.
            let row = |offset| {
                let row = e.plus(first, offset);
                if offset == 0 { row } else { e.min(row, last) }
            };
            let rows = (0..block.sizes.rows).map(row).collect();
            e.vector_code().rows = rows;
            lockstep(e);
        });
    }
}
