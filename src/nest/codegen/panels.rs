//! Moves the lanes of an access between the program's memory and a panel, where each iteration's are side by side.

use super::Emitter;
use super::control::Span;
use crate::analysis::affine::Counter;
use crate::ir::{BinOp, Emit, Lanes, Op, Type, Value};
use crate::nest::cost::{data_type, is_transposed};
use crate::nest::tree::{Address, Node};
use itertools::Itertools;

/// Vector units interleave cheaply within each part of a register that is this long, and dearly across them.
const SEGMENT_BYTES: u32 = 16;

/// One access on its way to or from its panel.
#[derive(Clone, Copy)]
struct Move<'a> {
    node: Node,
    address: &'a Address,
    element: Type,
    align: u32,
    stores: bool,
    kernel: Counter,
    /// The iteration at the start of the panel.
    first: Value,
}

impl Emitter<'_> {
    pub(super) fn move_panel(&mut self, node: Node, kernel: Counter, span: Span) {
        let (def, element, sizes) = (&self.nest.nodes[node], data_type(self.nest, node), self.block.sizes);
        let access = &def.accesses[0];
        let task = Move {
            node,
            address: &access.address,
            element,
            align: access.align,
            stores: access.writes,
            kernel,
            first: span.0,
        };
        self.b.origin = def.origin;
        let all_lanes = (self.number(0), self.number(sizes.width()));
        if access.is_contiguous(self.block.lanes) {
            self.for_each(span, 1, |e, iteration| {
                let ty = element.vector(Lanes::fixed(sizes.width()));
                let (at, point) = (e.in_panel(task, all_lanes.0, iteration), [(kernel, iteration)]);
                let stored = access.writes.then(|| e.access(at, ty, access.align, None));
                let loaded = e.at(&point, |e| e.adjacent_lanes(access, 0, ty, stored));
                if !access.writes {
                    e.access(at, ty, access.align, Some(loaded));
                }
            });
        } else {
            let mut rest = span;
            if is_transposed(def, self.block.lanes, kernel) {
                rest.0 = self.transpose_panel(task, span);
            }
            let is_left = self.b.icmp(crate::ir::IntPred::Slt, rest.0, rest.1);
            self.only_if(is_left, |e| {
                e.for_each(all_lanes, 1, |e, lane| e.for_each(rest, 1, |e, iteration| e.copy(task, lane, iteration)))
            });
        }
        self.b.origin = None;
    }

    fn in_program(&mut self, task: Move, lane: Value, iteration: Value) -> Value {
        let point = [self.lane(lane), (task.kernel, iteration)];
        self.at(&point, |e| e.address(task.address))
    }

    fn in_panel(&mut self, task: Move, lane: Value, iteration: Value) -> Value {
        let iteration = self.b.sub(iteration, task.first);
        let lanes = self.panel(task.node, iteration);
        self.b.index(lanes, lane, task.element.bytes().into())
    }

    fn copy(&mut self, task: Move, lane: Value, iteration: Value) {
        let ends = (self.in_program(task, lane, iteration), self.in_panel(task, lane, iteration));
        let (from, to) = if task.stores { (ends.1, ends.0) } else { ends };
        let value = self.access(from, task.element, task.align, None);
        self.access(to, task.element, task.align, Some(value));
    }

    /// Moves squares of iterations and lanes, several side by side in a register. Gives the first iteration left over.
    fn transpose_panel(&mut self, task: Move, span: Span) -> Value {
        let (size, width) = (task.element.bytes(), self.block.sizes.width());
        let register = (self.register_bytes / size).min(1 << width.trailing_zeros());
        let side = register.min(SEGMENT_BYTES / size);
        let step = task.address.step(task.kernel).expect("its rows are contiguous") as i64;
        let count = self.b.sub(span.1, span.0);
        let count = self.b.binary_imm(BinOp::And, count, -i64::from(side));
        let (zero, lanes) = (self.number(0), self.number(width));
        let [segment, whole] = [side, register].map(|lanes| task.element.vector(Lanes::fixed(lanes)));
        self.for_each((zero, lanes), register, |e, lane| {
            let row = |offset| {
                let lane = e.plus(lane, offset);
                let first = e.in_program(task, lane, span.0);
                e.b.advance_imm(first, step.min(0) * i64::from(side - 1))
            };
            let rows = (0..register).map(row).collect_vec();
            e.for_each((zero, count), side, |e, done| {
                let moved = e.b.binary_imm(BinOp::Mul, done, step);
                let rows = rows.iter().map(|&row| e.b.advance(row, moved)).collect_vec();
                let iteration = e.b.add(span.0, done);
                let column = |offset| {
                    let iteration = e.plus(iteration, if step < 0 { side - 1 - offset } else { offset });
                    e.in_panel(task, lane, iteration)
                };
                let columns = (0..side).map(column).collect_vec();
                // A register holds one row of each square.
                let rows_in = |index: usize| rows.iter().copied().skip(index).step_by(side as usize);
                if task.stores {
                    let vectors = columns.iter().map(|&at| e.access(at, whole, task.align, None)).collect_vec();
                    for (index, vector) in e.transpose(vectors).into_iter().enumerate() {
                        for (at, square) in rows_in(index).zip(0..) {
                            let value = e.shuffle(vector, vector, square * side..(square + 1) * side);
                            e.access(at, segment, task.align, Some(value));
                        }
                    }
                } else {
                    let gather = |index| {
                        let segments = rows_in(index).map(|at| e.access(at, segment, task.align, None)).collect_vec();
                        let join = |a, b| e.shuffle(a, b, 0..2 * e.b.type_of(a).lane_count());
                        segments.into_iter().tree_reduce(join).expect("a register holds a segment")
                    };
                    let vectors = (0..side as usize).map(gather).collect_vec();
                    for (at, vector) in columns.into_iter().zip(e.transpose(vectors)) {
                        e.access(at, whole, task.align, Some(vector));
                    }
                }
            });
        });
        self.b.add(span.0, count)
    }

    pub(super) fn shuffle(&mut self, a: Value, b: Value, lanes: impl Iterator<Item = u32>) -> Value {
        let lanes = lanes.collect_vec();
        let ty = self.b.type_of(a).vector(Lanes::fixed(lanes.len() as u32));
        self.b.emit(Op::Shuffle(lanes.into()), ty, &[a, b])
    }

    /// Transposes each square of as many lanes as there are vectors. Each round interleaves the two halves.
    fn transpose(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let (side, lanes) = (vectors.len() as u32, self.b.type_of(vectors[0]).lane_count());
        for _ in 0..side.ilog2() {
            let (upper, lower) = vectors.split_at(vectors.len() / 2);
            let interleave = |((&a, &b), half): ((&Value, &Value), u32)| {
                self.shuffle(
                    a,
                    b,
                    (0..lanes).map(|lane| lane / side * side + half + lane % side / 2 + lane % 2 * lanes),
                )
            };
            vectors = upper.iter().zip(lower).cartesian_product([0, side / 2]).map(interleave).collect();
        }
        vectors
    }
}
