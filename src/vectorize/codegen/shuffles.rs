//! Shuffles by a vector of indices, which portable IR cannot express. Plans ask for them only on units that have them.

use super::{Generator, Wide};
use crate::host::Features;
use crate::ir::{BinOp, CastOp, Emit, IntPred, Lanes, Op, Sign, Type, Value};
use crate::plan::{Access, Node, Reach};
use itertools::Itertools;

impl Generator<'_, '_> {
    /// How many elements one shuffle can choose from.
    pub(super) fn shuffle_span(&self, element: Type) -> Option<u32> {
        match element.bits() {
            _ if self.width.lanes.scalable => None,
            8 if self.unit.features.intersects(Features::BYTE_SHUFFLE) => Some(16),
            32 if self.unit.features.contains(Features::AVX2) => Some(8),
            _ => None,
        }
    }

    /// Elements of a table of `shuffle_span` integers, for any number of indices that are in range.
    pub(super) fn pick(&mut self, table: Value, indices: Value) -> Value {
        let (ty, features) = (self.type_of(indices), self.unit.features);
        let has_room = |bits: u32| ty.lane_count() * 8 >= bits && self.unit.bits >= bits;
        let (name, lanes) = match ty.bits() {
            32 => ("x86.avx2.permd", 8),
            _ if features.contains(Features::NEON) => ("aarch64.neon.tbl1", 16),
            _ if features.contains(Features::ARMV7_NEON) => ("arm.neon.vtbl2", 8),
            _ if features.contains(Features::ALTIVEC) => ("ppc.altivec.vperm", 16),
            _ if features.contains(Features::Z_VECTOR) => ("s390.vperm", 16),
            _ if features.contains(Features::SIMD128) => ("wasm.swizzle", 16),
            _ if features.contains(Features::AVX512BW) && has_room(512) => ("x86.avx512.pshuf.b.512", 64),
            _ if features.contains(Features::AVX2) && has_room(256) => ("x86.avx2.pshuf.b", 32),
            _ => ("x86.ssse3.pshuf.b.128", 16),
        };
        // x86 shuffles bytes within each 16 of them.
        let span = self.type_of(table).lane_count();
        let table = self.permute(table, (0..lanes.max(span)).map(|lane| lane % span));
        let padded =
            self.permute(indices, (0..ty.lane_count().next_multiple_of(lanes)).map(|lane| lane % ty.lane_count()));
        let pieces = self.split(padded, lanes);
        let picked = self.map(&pieces, |this, indices| this.shuffle_by(name, table, indices));
        let joined = self.concatenate(&picked);
        self.with_lanes(joined, ty.lane_count())
    }

    /// For each 16 bytes of `places`, those that they name of the same 16 of `table`.
    pub(super) fn pick_within_16(&mut self, table: Value, places: Value) -> Value {
        let is_double = self.type_of(table).lane_count() >= 32 && self.unit.features.contains(Features::AVX2);
        let [tables, places] = [table, places].map(|value| self.split(value, if is_double { 32 } else { 16 }));
        let picked = self.zip(&tables, &places, |this, table, places| match is_double {
            true => this.named("x86.avx2.pshuf.b", this.type_of(table), &[table, places]),
            false => this.pick(table, places),
        });
        self.concatenate(&picked)
    }

    fn shuffle_by(&mut self, name: &'static str, table: Value, indices: Value) -> Value {
        let (ty, features) = (self.type_of(indices), self.unit.features);
        if features.contains(Features::ALTIVEC) {
            // It numbers bytes from the most significant, whatever their order in memory.
            let indices = if self.plan.layout.big_endian { indices } else { self.not(indices) };
            let words = self.reinterpret(table, Type::I32);
            let picked = self.named(name, self.type_of(words), &[words, words, indices]);
            return self.cast(CastOp::Bitcast, picked, ty);
        }
        let tables = match features.contains(Features::Z_VECTOR) {
            true => [table, table].as_slice().into(),
            false => self.split(table, ty.lane_count()),
        };
        self.named(name, ty, &[&tables[..], &[indices]].concat())
    }

    /// NEON looks in up to four registers at once, and gives zero beyond them.
    fn lookup_by_fours(&mut self, registers: &[Value], indices: Value) -> Value {
        const NAMES: [&str; 4] = ["aarch64.neon.tbl1", "aarch64.neon.tbl2", "aarch64.neon.tbl3", "aarch64.neon.tbl4"];
        let lanes = self.type_of(indices).lane_count();
        let padded = self.permute(indices, (0..lanes.max(8)).map(|lane| lane % lanes));
        let pieces = self.split(padded, lanes.clamp(8, 16));
        let picked = self.map(&pieces, |this, indices| {
            (0..).zip(registers.chunks(4)).fold(this.int_like(indices, 0), |found, (index, four)| {
                let places = this.binary_imm(BinOp::Sub, indices, 64 * index);
                let own = this.named(NAMES[four.len() - 1], this.type_of(indices), &[four, &[places]].concat());
                this.binary(BinOp::Or, found, own)
            })
        });
        let joined = self.concatenate(&picked);
        self.with_lanes(joined, lanes)
    }

    fn bytes(&mut self, bytes: &[u8; 16]) -> Value {
        let ty = Type::I8.vector(Lanes::fixed(16));
        (0..).zip(bytes).fold(self.poison(ty), |table, (lane, &byte)| {
            let args = [table, self.int(Type::I8, byte), self.int(Type::I32, lane)];
            self.emit(Op::InsertLane, ty, &args)
        })
    }

    pub(super) fn pick_constant(&mut self, node: Node, bytes: &[u8; 16]) {
        let table = self.before_loop(|this| this.bytes(bytes));
        let indices = self.vector(self.plan.operand(node));
        self.current.vectors[node] = Some(self.map(&indices, |this, indices| this.pick(table, indices)));
    }

    /// One shuffle for each register of the table, and a tree of selects on the index's high bits.
    pub(super) fn lookup(&mut self, node: Node, length: u32, reach: Reach) {
        let ([table, index], element) = (self.plan.args(node), self.plan[node].ty);
        let (table, ty) = (self.scalar(table), self.plan[index].ty);
        let span = self.shuffle_span(ty).expect("lookups are planned for units that have them");
        let registers = self.before_loop(|this| {
            let fence = |this: &mut Self| (reach == Reach::Page).then(|| this.emit(Op::Fence, Type::VOID, &[table]));
            fence(this);
            let whole = this.read(table, element.as_int().vector(Lanes::fixed(length)), Access { align: 1, reach });
            fence(this);
            let whole = this.resize(whole, ty.bits(), Sign::Unsigned);
            let whole = this.with_lanes(whole, length.next_multiple_of(span));
            let whole = this.freeze(whole);
            this.split(whole, span)
        });
        let indices = self.vector(index);
        if let Some((mask, key)) = self.only_test(node).filter(|_| length > 4 * span) {
            self.current.vectors[node] = Some(self.lookup_in_bitmap(&registers, &indices, mask, key));
            return;
        }
        self.current.vectors[node] = Some(self.map(&indices, |this, indices| {
            if this.unit.features.contains(Features::NEON) {
                return this.lookup_by_fours(&registers, indices);
            }
            let low = if length > 128 {
                this.binary_imm(BinOp::And, indices, span - 1)
            } else {
                this.within(indices, span, length)
            };
            let mut choices = this.map(&registers, |this, register| this.pick(register, low));
            for bit in span.ilog2()..length.next_power_of_two().ilog2() {
                let moved = this.binary_imm(BinOp::Shl, indices, ty.bits() - 1 - bit);
                let is_upper = this.icmp_imm(IntPred::Slt, moved, 0);
                choices = choices.chunks(2).map(|pair| this.select(is_upper, pair[pair.len() - 1], pair[0])).collect();
            }
            let chosen = this.resize(choices[0], element.bits(), Sign::Unsigned);
            let found = if element.is_ptr() { CastOp::IntToPtr } else { CastOp::Bitcast };
            this.cast(found, chosen, this.type_of(indices).with_element(element))
        }));
    }

    /// The `mask` and `key` for which all that the loop asks of a byte is whether `byte & mask == key`.
    fn only_test(&self, byte: Node) -> Option<(u8, u8)> {
        let plan = self.plan;
        let user = |node: Node| plan[node].users.iter().copied().dedup().exactly_one().ok();
        let constant = |node: Node| u8::try_from(plan.as_constant(node)?.to_u64()?).ok();
        let first = user(byte).filter(|_| plan[byte].ty == Type::I8)?;
        let (mask, test) = match plan.op(first)? {
            (Op::Cast(CastOp::Trunc), _) if plan[first].ty == Type::BOOL => return Some((1, 1)),
            (Op::Binary(BinOp::And), &[_, mask]) => (constant(mask)?, user(first)?),
            _ => (u8::MAX, first),
        };
        let (Op::ICmp(IntPred::Eq | IntPred::Ne), &[_, key]) = plan.op(test)? else { return None };
        Some((mask, constant(key)?)).filter(|&(mask, key)| mask != 0 && key & !mask == 0)
    }

    /// Packs the test's answers for the whole table into two registers before the loop, a bit for each row of 16. Gives
    /// bytes that the test cannot tell from the table's.
    fn lookup_in_bitmap(&mut self, rows: &[Value], indices: &[Value], mask: u8, key: u8) -> Wide {
        let (bits, halves) = self.before_loop(|this| {
            let bits = this.bytes(&std::array::from_fn(|row| 1 << (row % 8)));
            let pack = |eight: &[Value]| {
                let mut table = this.concatenate(eight);
                table = this.binary_imm(BinOp::And, table, mask);
                let (passes, none) = (this.icmp_imm(IntPred::Eq, table, key), this.int_like(table, 0));
                let own_bits = this.permute(bits, (0..16 * eight.len() as u32).map(|lane| lane / 16));
                let flags = this.select(passes, own_bits, none);
                let pieces = this.split(flags, if eight.len().is_multiple_of(2) { 32 } else { 16 });
                let folded = pieces.into_iter().reduce(|a, b| this.binary(BinOp::Or, a, b)).expect("there is a row");
                this.split(folded, 16).into_iter().reduce(|a, b| this.binary(BinOp::Or, a, b)).expect("there is a row")
            };
            (bits, rows.chunks(8).map(pack).collect_vec())
        });
        self.map(indices, |this, indices| {
            let (row, column) = (this.binary_imm(BinOp::LShr, indices, 4), this.binary_imm(BinOp::And, indices, 15));
            let (found, is_upper) =
                (this.map(&halves, |this, half| this.pick(half, column)), this.icmp_imm(IntPred::Slt, indices, 0));
            let (flags, bit) = (this.select(is_upper, found[found.len() - 1], found[0]), this.pick(bits, row));
            let flag = this.binary(BinOp::And, flags, bit);
            let fails = this.icmp_imm(IntPred::Eq, flag, 0);
            let [failing, passing] = [key ^ mask, key].map(|byte| this.int_like(indices, byte));
            this.select(fails, failing, passing)
        })
    }

    /// x86's shuffles ignore the bits between an index's low ones and its sign. So do POWER's and z's.
    fn within(&mut self, indices: Value, span: u32, length: u32) -> Value {
        let is_needed = length > span && self.unit.features.intersects(Features::ARMV7_NEON | Features::SIMD128);
        if is_needed { self.binary_imm(BinOp::And, indices, span - 1) } else { indices }
    }
}
