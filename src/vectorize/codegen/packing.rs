//! Counts, compressing stores and expanding loads.

use super::control::Odds;
use super::{Generator, Wide};
use crate::host::Features;
use crate::ir::{BinOp, CastOp, Emit, Flags, Int, IntPred, Intrinsic, Lanes, MaskedOp, Op, Sign, Type, Value};
use crate::plan::{Access, Kind, Node, Reach};

/// Packed elements wait on the stack until there are this many bytes of them.
const STAGED_BYTES: u32 = 2048;

/// How a piece of a vector is rearranged by a shuffle from a table with a row for each mask.
#[derive(Clone, Copy)]
struct Packing {
    lanes: u32,
    /// What the shuffle moves, of which an element is one or more.
    unit: Type,
    span: u32,
}

/// How the kept lanes of a register move to its start.
#[derive(Clone, Copy)]
enum Compressor {
    Instruction,
    Table(Packing),
}

impl Generator<'_, '_> {
    fn counted_mask(&mut self, count: Node) -> Wide {
        let mask = self.vector(self.plan.acting(count));
        let mask = self.map(&mask, Self::freeze);
        self.only_live(&mask)
    }

    pub(super) fn count_lanes(&mut self, node: Node) {
        let (start, mask) = (self.states[&node][0], self.counted_mask(node));
        let before = self.hold(node, |_| start);
        if self.width.lanes.scalable {
            // Only compressing stores use it, and they need no count for each lane.
            let count = self.count_bits(Intrinsic::Ctpop, &mask);
            let total = self.add(before, count);
            return self.carry_on(before, total);
        }
        let mut total = before;
        let counts = self.map(&mask, |this, mask| {
            let ones = this.resize(mask, this.plan.count_type().bits(), Sign::Unsigned);
            let (inclusive, earlier) =
                (this.prefixes(&Op::Binary(BinOp::Add), ones, Flags::empty()), this.splat(total));
            let (own, count) = (this.sub(inclusive, ones), this.count_bits(Intrinsic::Ctpop, &[mask]));
            total = this.add(total, count);
            this.add(earlier, own)
        });
        self.carry_on(before, total);
        self.current.vectors[node] = Some(counts);
    }

    /// For a guard on `count + counted > limit`, which holds in some lane just if it does in the last: that, in all lanes.
    pub(super) fn count_overflows(&mut self, condition: Node) -> Option<Wide> {
        let plan = self.plan;
        let (total, limit) = match plan.comparison(condition, true)? {
            (IntPred::Ugt, total, limit) | (IntPred::Ult, limit, total) => (total, limit),
            _ => return None,
        };
        let (Op::Binary(BinOp::Add), &[a, b]) = plan.op(total)? else { return None };
        let (count, own) = if plan[a].kind == Kind::Count { (a, b) } else { (b, a) };
        let is_inclusive = plan[count].kind == Kind::Count
            && plan.op(own).is_some_and(|(op, args)| *op == Op::Cast(CastOp::ZExt) && args == &plan[count].args[..]);
        (is_inclusive && plan.is_invariant(limit) && !self.width.lanes.scalable).then_some(())?;
        let (total, limit) = (self.carried_next(self.current.holders[&count][0])?, self.scalar(limit));
        let overflows = self.icmp(IntPred::Ugt, total, limit);
        let overflows = self.splat(overflows);
        Some(self.each_part(|_, _| overflows))
    }

    fn packing(&self, ty: Type) -> Option<Packing> {
        let units = [Type::I32, Type::I8]
            .into_iter()
            .filter(|unit| unit.bits() <= ty.bits() && ty.bits() <= 64 && !ty.is_ptr());
        let (unit, span) = units.into_iter().find_map(|unit| Some((unit, self.shuffle_span(unit)?)))?;
        Some(Packing { lanes: (span * unit.bits() / ty.bits()).min(8).min(self.width.lanes.min), unit, span })
    }

    /// Shuffles a piece so that lane `i` gets lane `source(mask, i)`.
    fn rearrange(&mut self, piece: Value, mask: Value, packing: Packing, source: impl Fn(u32, u32) -> u32) -> Value {
        let ty = self.type_of(piece);
        let (units, length) = (ty.bits() / packing.unit.bits(), packing.lanes * ty.bits() / packing.unit.bits());
        let rows = itertools::iproduct!(0..1 << packing.lanes, 0..length);
        let table = rows.map(|(mask, place)| (source(mask, place / units) * units + place % units) as u8).collect();
        let (table, bits) = (self.emit(Op::Data(table), self.plan.layout.pointer, &[]), self.bitmask(&[mask]));
        let row = self.resize(bits, self.plan.count_type().bits(), Sign::Unsigned);
        let row = self.index(table, row, length.into());
        let indices = self.emit(Op::Load { align: 1 }, Type::I8.vector(Lanes::fixed(length)), &[row]);
        let (indices, piece) = (self.resize(indices, packing.unit.bits(), Sign::Unsigned), self.freeze(piece));
        let piece = self.reinterpret(piece, packing.unit);
        let piece = self.permute(piece, (0..packing.span).map(|lane| lane % length));
        let picked = self.pick(piece, indices);
        self.cast(CastOp::Bitcast, picked, ty)
    }

    /// Each piece of a wide value, with its piece of the mask.
    fn pieces(&mut self, values: &[Value], mask: &[Value], lanes: u32) -> Vec<(Value, Value)> {
        values
            .iter()
            .zip(mask)
            .flat_map(|(&value, &mask)| self.split(value, lanes).into_iter().zip(self.split(mask, lanes)))
            .collect()
    }

    pub(super) fn compress(&mut self, node: Node, access: Access) {
        let ([base, count, value, mask], ty) = (self.plan.args(node), self.plan.accessed_type(node));
        let (values, kept, size) = (self.vector(value), self.counted_mask(count), i64::from(ty.bytes()));
        let (base, vector, mut position) =
            (self.scalar(base), self.type_of(values[0]), self.current.holders[&count][0]);
        let is_native = self.env.target.has_masked(MaskedOp::Compress, vector, access.align);
        // x86 compresses quickly in a register, but into memory very slowly on some cores and on fresh pages.
        let compressor = match is_native {
            true if !self.unit.features.contains(Features::SSE2) => None,
            // The backend crashes on less than a register.
            true if vector.bits() * vector.lane_count() >= 128 => Some(Compressor::Instruction),
            _ => self.packing(ty).map(Compressor::Table),
        };
        match compressor.filter(|_| self.staged_bytes(ty) > 0) {
            Some(compressor) => position = self.compress_by_staging(node, &values, &kept, compressor),
            None => {
                for (&value, &kept) in values.iter().zip(&kept) {
                    let (place, count) = (self.index(base, position, size), self.count_bits(Intrinsic::Ctpop, &[kept]));
                    if self.width.lanes.scalable {
                        self.predicated_compress(place, value, kept, access);
                    } else {
                        self.masked(MaskedOp::Compress, vector, access, &[value, place, kept]);
                    }
                    position = self.add(position, count);
                }
            }
        }
        // A store without a mask also leaves the last value behind the kept ones, for later ones to overwrite.
        if self.plan.is_true(mask) {
            let (last, is_kept) = (self.last_of(values[values.len() - 1]), self.last_of(kept[kept.len() - 1]));
            let back = self.resize(is_kept, self.plan.count_type().bits(), Sign::Signed);
            let position = self.add(position, back);
            let place = self.index(base, position, size);
            self.write(place, last, access);
        }
    }

    /// How much may wait in a buffer that has room for one block more, and for each of the plan's other buffers.
    fn staged_bytes(&self, element: Type) -> u32 {
        let share = self.scratch_limit() / self.plan.find(|kind| matches!(kind, Kind::Compress(_))).len() as u64;
        (share as u32).saturating_sub(self.width.total() * element.bytes()).min(STAGED_BYTES)
    }

    /// Nothing may be written past the last kept element, so whole vectors go to a buffer. Gives the new count.
    fn compress_by_staging(&mut self, node: Node, values: &[Value], kept: &[Value], compressor: Compressor) -> Value {
        let (count, size) = (self.plan[node].args[1], self.plan.accessed_type(node).bytes());
        let (start, enough) = (self.states[&count][0], self.staged_bytes(self.plan.accessed_type(node)));
        let buffer = self.scratch((enough + self.width.total() * size).into());
        let zero = self.count(0);
        let holders = [buffer, start, zero].map(|start| self.hold(node, |_| start));
        let [_, flushed, mut staged] = holders;
        let lanes = match compressor {
            Compressor::Instruction => self.width.lanes.min.min(self.unit.bits / (8 * size)),
            Compressor::Table(packing) => packing.lanes,
        };
        for (piece, mask) in self.pieces(values, kept, lanes) {
            let packed = match compressor {
                Compressor::Instruction => {
                    // Zeroing the other lanes would wait for the register's old value on some cores.
                    let piece = self.freeze(piece);
                    self.named("experimental.vector.compress", self.type_of(piece), &[piece, mask, piece])
                }
                Compressor::Table(packing) => self.rearrange(piece, mask, packing, |mask, lane| {
                    (0..8).filter(|bit| mask >> bit & 1 == 1).nth(lane as usize).unwrap_or(0)
                }),
            };
            let (place, count) = (self.index(buffer, staged, size.into()), self.count_bits(Intrinsic::Ctpop, &[mask]));
            self.write(place, packed, Access { align: 1, reach: Reach::Object });
            staged = self.add(staged, count);
        }
        let (is_full, position) =
            (self.icmp_imm(IntPred::Uge, staged, enough.div_ceil(size)), self.add(flushed, staged));
        let next = self.when(is_full, Odds::Rare, &[flushed, staged], |this| {
            this.flush(node, &[buffer, flushed, staged]);
            vec![position, zero]
        });
        holders[1..].iter().zip(next).for_each(|(&holder, next)| self.carry_on(holder, next));
        position
    }

    pub(super) fn flush(&mut self, node: Node, holders: &[Value]) {
        let (&[buffer, flushed, staged], size) = (holders, self.plan.accessed_type(node).bytes()) else {
            panic!("{node} is not staged")
        };
        let (place, bytes) = (
            self.index(self.scalar(self.plan.address(node)), flushed, size.into()),
            self.binary_imm(BinOp::Mul, staged, size),
        );
        self.emit(Op::Copy, Type::VOID, &[place, buffer, bytes]);
    }

    pub(super) fn expand(&mut self, node: Node, access: Access) {
        let ([base, count], ty) = (self.plan.args(node), self.plan[node].ty);
        let (taken, mut position, target) =
            (self.counted_mask(count), self.current.holders[&count][0], self.env.target);
        let vector = ty.vector(self.width.lanes);
        let has_load =
            |packing: &Packing| target.has_masked(MaskedOp::Load, ty.vector(Lanes::fixed(packing.lanes)), access.align);
        let packing =
            self.packing(ty).filter(has_load).filter(|_| !target.has_masked(MaskedOp::Expand, vector, access.align));
        self.current.vectors[node] = Some(self.map(&taken, |this, taken| {
            let masks = packing.map_or([taken].as_slice().into(), |packing| this.split(taken, packing.lanes));
            let pieces = this.map(&masks, |this, mask| {
                let (place, count) = (
                    this.index(this.scalar(base), position, ty.bytes().into()),
                    this.count_bits(Intrinsic::Ctpop, &[mask]),
                );
                position = this.add(position, count);
                let piece = this.type_of(mask).with_element(ty);
                let unread = this.int(piece, 0);
                let Some(packing) = packing else {
                    return this.masked(MaskedOp::Expand, piece, access, &[place, mask, unread]);
                };
                // The vector ends with the last element taken. Lanes in an unreadable page are slow even when off.
                let places =
                    this.constants(ty.as_int(), (0..packing.lanes).rev().map(|lane| Int::new(ty.bits(), lane)));
                let count = this.resize(count, ty.bits(), Sign::Unsigned);
                let count = this.emit(Op::Splat, piece.as_int(), &[count]);
                let (is_read, first) =
                    (this.icmp(IntPred::Slt, places, count), this.binary_imm(BinOp::Sub, position, packing.lanes));
                let place = this.index(this.scalar(base), first, ty.bytes().into());
                let packed = this.masked(MaskedOp::Load, piece, access, &[place, is_read, unread]);
                let source = |mask: u32, lane: u32| packing.lanes - (mask >> lane).count_ones().max(1);
                this.rearrange(packed, mask, packing, source)
            });
            this.concatenate(&pieces)
        }));
    }
}
