//! Shuffles by a vector of indices, which portable IR cannot express. Plans ask for them only on units that have them.

use super::Lowering;
use crate::host::Features;
use crate::ir::{BinOp, CastOp, Emit, IntPred, Lanes, Op, Sign, Type, Value};
use crate::plan::{Access, Node, Reach};

impl Lowering<'_, '_> {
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

    pub(super) fn pick_constant(&mut self, node: Node, bytes: &[u8; 16]) {
        let table = self.before_loop(|this| {
            let ty = Type::I8.vector(Lanes::fixed(16));
            (0..).zip(bytes).fold(this.poison(ty), |table, (lane, &byte)| {
                let args = [table, this.int(Type::I8, byte), this.int(Type::I32, lane)];
                this.emit(Op::InsertLane, ty, &args)
            })
        });
        let indices = self.vector(self.plan[node].args[0]);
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

    /// x86's shuffles ignore the bits between an index's low ones and its sign. So do POWER's and z's.
    fn within(&mut self, indices: Value, span: u32, length: u32) -> Value {
        let is_needed = length > span && self.unit.features.intersects(Features::ARMV7_NEON | Features::SIMD128);
        if is_needed { self.binary_imm(BinOp::And, indices, span - 1) } else { indices }
    }
}
