//! Recurrences that are linear over GF(2). Each byte of the state or of an input changes later states by itself, so
//! its share of them comes from a table. The plan's target is little-endian.

use super::{Generator, Wide};
use crate::ir::{BinOp, Emit, Lanes, Op, Sign, Type, Value};
use crate::plan::{BitMatrix, Node};
use itertools::Itertools;

/// The inputs' tables take at most this much of the first-level cache.
const MAX_TABLE_BYTES: u32 = 16 << 10;

impl Generator<'_, '_> {
    pub(super) fn carryless(&mut self, node: Node, matrix: &BitMatrix) {
        let start = self.states[&node][0];
        if let Some(folding) = self.folding(node, matrix) {
            return self.fold_inputs(node, matrix, folding);
        }
        let holder = self.hold(node, |this| this.freeze(start));
        let next = match self.plan[node].args.get(1) {
            Some(&input) => {
                let inputs = self.vector(input);
                self.absorb(matrix, holder, &inputs)
            }
            None => self.generate(node, matrix, holder),
        };
        self.carry_on(holder, next);
    }

    /// The state after these inputs. It takes them in rounds, with one lookup for each of their bytes.
    pub(super) fn absorb(&mut self, matrix: &BitMatrix, mut state: Value, inputs: &[Value]) -> Value {
        let (ty, size, lanes) =
            (self.type_of(state), self.type_of(inputs[0]).bytes(), self.type_of(inputs[0]).lane_count());
        let round = (MAX_TABLE_BYTES / (256 * ty.bytes() * size)).clamp(1, lanes);
        for &part in inputs {
            let part = self.freeze(part);
            let word = Type::int((8 * size * lanes).min(self.plan.count_type().bits()));
            let words = self.reinterpret(part, word);
            for first in (0..lanes).step_by(round as usize) {
                let mut shares = Vec::new();
                for (lane, (byte, columns)) in (0..round).cartesian_product((0..).zip(matrix.of_input.chunks(8))) {
                    let place = (first + lane) * size + byte;
                    let index = self.count(place / word.bytes());
                    let own = self.extract(&[words], index);
                    // Or LLVM would take each byte out of the vector by itself.
                    let own = if word.bits() >= 32 { self.emit(Op::Hide, word, &[own]) } else { own };
                    let columns = columns.iter().map(|&column| matrix.carry(column, round - 1 - lane)).collect_vec();
                    shares.push((columns, self.digit(own, 8 * (place % word.bytes()), 8)));
                }
                // In a CRC, the state's bytes have the tables of the first inputs.
                let own = (0..ty.bits()).map(|bit| matrix.carry(1 << bit, round)).collect_vec();
                for (byte, columns) in (0..).zip(own.chunks(8)) {
                    let mut digit = self.digit(state, 8 * byte, 8);
                    if let Some(same) = shares.iter().position(|share| share.0 == columns) {
                        digit = self.binary(BinOp::Xor, digit, shares.remove(same).1);
                    }
                    shares.push((columns.to_vec(), digit));
                }
                // The state's shares come last, which keeps the chain from round to round short.
                state = self.int(ty, matrix.drift(round));
                shares.retain(|share| share.0.iter().any(|&column| column != 0));
                let entries =
                    shares.iter().cartesian_product(0..256).map(|(share, digit)| BitMatrix::combine(&share.0, digit));
                let tables = self.table(ty, entries);
                for (table, (_, digit)) in (0..).zip(shares) {
                    let table = self.advance_imm(tables, 256 * table * i64::from(ty.bytes()));
                    let place = self.index(table, digit, ty.bytes().into());
                    let share = self.emit(Op::Load { align: ty.bytes() }, ty, &[place]);
                    state = self.binary(BinOp::Xor, state, share);
                }
            }
        }
        state
    }

    /// With no input, each four bits of the state choose a row that has their share of all the block's states.
    fn generate(&mut self, node: Node, matrix: &BitMatrix, state: Value) -> Value {
        let (ty, lanes, total) = (self.type_of(state), self.width.lanes, self.width.total());
        let later = |bit: u32| {
            std::iter::successors(Some(1 << bit), |&bits| Some(matrix.carry(bits, 1))).skip(1).take(total as usize)
        };
        let columns = (0..ty.bits()).map(|bit| later(bit).collect_vec()).collect_vec();
        let rows = (0..).zip(columns.chunks(4)).map(|(place, columns)| {
            let entry = |(digit, lane): (u64, u32)| {
                let own = columns.iter().map(|column| column[lane as usize]).collect_vec();
                BitMatrix::combine(&own, digit) ^ if place == 0 { matrix.drift(lane + 1) } else { 0 }
            };
            let table = self.table(ty, (0..16).cartesian_product(0..total).map(entry));
            let digit = self.digit(state, 4 * place, 4);
            self.index(table, digit, (total * ty.bytes()).into())
        });
        let rows = rows.collect_vec();
        let states_from = |this: &mut Self, first: u32, lanes: Option<Lanes>| {
            let shares = this.map(&rows, |this, row| {
                let place = this.advance_imm(row, (first * ty.bytes()).into());
                this.emit(Op::Load { align: ty.bytes() }, Type { lanes, ..ty }, &[place])
            });
            this.tree(&shares, &mut |this, a, b| this.binary(BinOp::Xor, a, b))
        };
        let after = self.each_part(|this, part| states_from(this, part * lanes.min, Some(lanes)));
        let earlier: Wide = std::iter::once(self.splat(state)).chain(after.iter().copied()).collect();
        self.current.vectors[node] = Some(self.zip(&earlier, &after, Self::shift_in));
        self.define_parts(node, |_, _| after.clone());
        states_from(self, total - 1, None)
    }

    /// Some bits of a number, as an index.
    fn digit(&mut self, number: Value, first: u32, bits: u32) -> Value {
        let moved = self.binary_imm(BinOp::LShr, number, first);
        let digit = self.resize(moved, bits, Sign::Unsigned);
        self.resize(digit, self.plan.count_type().bits(), Sign::Unsigned)
    }

    fn table(&mut self, ty: Type, entries: impl Iterator<Item = u64>) -> Value {
        let bytes = entries.flat_map(|entry| entry.to_le_bytes().into_iter().take(ty.bytes() as usize)).collect();
        self.emit(Op::Data(bytes), self.plan.layout.pointer, &[])
    }
}
