//! Accesses whose lanes share elements: loads at a fractional stride, and bitmaps.

use super::{Generator, Wide, hoisting::Hoisting};
use crate::ir::{BinOp, CastOp, Emit, Int, IntPred, Intrinsic, Lanes, Op, Sign, Type, Value};
use crate::plan::{Access, BitOrder, Node, Pace, Reach};
use itertools::Itertools;

const BYTES: Access = Access { align: 1, reach: Reach::Certain };
/// The most bits of a bitmap that are handled as one number, unless a vector has more lanes.
const CHUNK_BITS: u32 = 32;

impl Generator<'_, '_> {
    /// A lane's position, counted from the multiple of the divisor that the block starts at.
    fn phase(&mut self, node: Node, pace: Pace, lane: u32) -> Value {
        let position = self.plan.dividend(node);
        let [start, step] = self.plan.args(position).map(|arg| self.scalar(arg));
        let first =
            if self.repeats(position, self.width.total(), pace.divisor.into()) { start } else { self.scalar(position) };
        let code = &mut Hoisting(self);
        let (first, ahead) =
            (code.binary_imm(BinOp::URem, first, pace.divisor), code.binary_imm(BinOp::Mul, step, lane));
        code.add(first, ahead)
    }

    fn paced_address(&mut self, node: Node, pace: Pace, lane: u32) -> Value {
        let [base, position] = self.plan.args(node).map(|arg| self.scalar(arg));
        let (passed, phase) = (self.binary_imm(BinOp::UDiv, position, pace.divisor), self.phase(node, pace, lane));
        let ahead = Hoisting(self).binary_imm(BinOp::UDiv, phase, pace.divisor);
        let base = Hoisting(self).index(base, ahead, pace.scale.into());
        self.index(base, passed, pace.scale.into())
    }

    pub(super) fn spread(&mut self, node: Node, access: Access, pace: Pace) {
        let step = self.plan.small(self.plan.step(self.plan.dividend(node)));
        self.current.vectors[node] = Some(self.each_part(|this, part| match step {
            Some(step) => this.spread_by_constant(node, access, pace, part, step as u32),
            None => this.spread_by_windows(node, pace, part),
        }));
    }

    /// Each lane has one of two neighbouring elements, and the phase says which. The elements that any phase needs are
    /// one load, and the last lane's is another, so nothing is read beyond it.
    fn spread_by_constant(&mut self, node: Node, access: Access, pace: Pace, part: u32, step: u32) -> Value {
        let (ty, lanes, Pace { divisor, scale }) = (self.plan[node].ty, self.width.lanes.min, pace);
        let unit = if scale % ty.bytes() == 0 { ty } else { Type::I8 };
        let (size, stride, last) = (ty.bytes() / unit.bytes(), scale / unit.bytes(), (lanes - 1) * step / divisor);
        let length = last * stride + size;
        // Backends take a load of an odd length apart byte by byte, so the last piece overlaps the one before.
        let piece = (1 << length.ilog2()).min(Pace::WINDOW_BYTES / unit.bytes());
        let (first, whole) = (self.paced_address(node, pace, part * lanes), length / piece * piece);
        let pieces = (0..length).step_by(piece as usize).map(|start| {
            let place = self.advance_imm(first, (start.min(length - piece) * unit.bytes()).into());
            self.read(place, unit.vector(Lanes::fixed(piece)), access)
        });
        let pieces = pieces.collect_vec();
        let (span, loaded) = (self.concatenate(&pieces), length.next_multiple_of(piece));
        let in_span = |place: u32| if place < whole { place } else { place + loaded - length };
        let end = self.paced_address(node, pace, part * lanes + lanes - 1);
        let end = self.read(end, unit.vector(Lanes::fixed(size)), access);
        let end = self.with_lanes(end, loaded);
        let [earlier, later] = [0, 1].map(|further| {
            let first = |lane: u32| {
                Some(lane * step / divisor + further).filter(|&own| own <= last).map_or(length, |own| own * stride)
            };
            let units =
                self.shuffle(span, end, (0..lanes).flat_map(|lane| first(lane)..first(lane) + size).map(in_span));
            self.cast(CastOp::Bitcast, units, ty.vector(self.width.lanes))
        });
        let (phase, small) =
            (self.phase(node, pace, part * lanes), Type::int(ty.bits().max(if divisor < 128 { 8 } else { 16 })));
        let limits =
            self.constants(small, (0..lanes).map(|lane| Int::new(small.bits(), divisor - lane * step % divisor)));
        let code = &mut Hoisting(self);
        let phase = code.binary_imm(BinOp::URem, phase, divisor);
        let phase = code.resize(phase, small.bits(), Sign::Unsigned);
        let phase = code.emit(Op::Splat, code.type_of(limits), &[phase]);
        let is_earlier = code.icmp(IntPred::Slt, phase, limits);
        self.select(is_earlier, earlier, later)
    }

    /// Loads a window at every few lanes, and shuffles their bytes out of it. The plan keeps the windows inside what
    /// the scalar loop reads, and its target is little-endian.
    fn spread_by_windows(&mut self, node: Node, pace: Pace, part: u32) -> Value {
        let (ty, lanes) = (self.plan[node].ty, self.width.lanes);
        let word = Type::int(ty.bits().max(32));
        let each = Pace::WINDOW_BYTES / word.bytes();
        let window = |lane| {
            let place = self.paced_address(node, pace, part * lanes.min + lane);
            let bytes = self.read(place, Type::I8.vector(Lanes::fixed(Pace::WINDOW_BYTES)), BYTES);
            self.freeze(bytes)
        };
        let windows = (0..lanes.min).step_by(each as usize).map(window).collect_vec();
        let windows = self.concatenate(&windows);

        let (first, step) =
            (self.phase(node, pace, part * lanes.min), self.scalar(self.plan.step(self.plan.dividend(node))));
        let numbers = self.constants(Type::I32, (0..lanes.min).map(|lane| Int::new(32, lane)));
        let code = &mut Hoisting(self);
        let [first, step] = [first, step].map(|value| {
            let value = code.resize(value, 32, Sign::Unsigned);
            code.emit(Op::Splat, Type::I32.vector(lanes), &[value])
        });
        let ahead = code.mul(numbers, step);
        let phases = code.add(first, ahead);
        let quotients = code.binary_imm(BinOp::UDiv, phases, pace.divisor);
        let leaders = Op::Shuffle((0..lanes.min).map(|lane| lane / each * each).collect());
        let leaders = code.emit(leaders, Type::I32.vector(lanes), &[quotients, quotients]);
        let offsets = code.sub(quotients, leaders);
        let offsets = code.resize(offsets, word.bits(), Sign::Unsigned);
        let places = code.binary_imm(BinOp::Mul, offsets, u64::from(pace.scale) * 0x0101_0101_0101_0101);
        let places = code.binary_imm(BinOp::Add, places, 0x0706_0504_0302_0100_u64);
        let bytes = code.type_of(windows);
        let places = match self.is_fixed(places) {
            true => self.before_loop(|this| this.cast(CastOp::Bitcast, places, bytes)),
            false => self.cast(CastOp::Bitcast, places, bytes),
        };

        let picked = self.pick_within_16(windows, places);
        let words = self.cast(CastOp::Bitcast, picked, word.vector(lanes));
        let elements = self.resize(words, ty.bits(), Sign::Unsigned);
        self.cast(CastOp::Bitcast, elements, ty.vector(lanes))
    }

    /// The lanes that are handled as one number.
    fn chunk(&self) -> u32 {
        self.width.lanes.min.max(CHUNK_BITS.min(1 << self.width.total().trailing_zeros()))
    }

    /// Frozen byte by byte, so that one that is poison spoils no other.
    fn read_bytes(&mut self, place: Value, count: u32) -> Value {
        let bytes = self.read(place, Type::I8.vector(Lanes::fixed(count)), BYTES);
        let bytes = self.freeze(bytes);
        self.cast(CastOp::Bitcast, bytes, Type::int(8 * count))
    }

    /// A chunk's bits are in the bytes from its first lane's, and perhaps in one more, which is then its last lane's.
    pub(super) fn load_bit(&mut self, node: Node, order: BitOrder) {
        let (chunk, mut masks) = (self.chunk(), Wide::new());
        let bits = chunk.max(8);
        for first in (0..self.width.total()).step_by(chunk as usize) {
            let places = [first, first + chunk - 1].map(|lane| self.paced_address(node, Pace::BITS, lane));
            let (mut most, last) = (self.read_bytes(places[0], bits / 8), self.read_bytes(places[1], 1));
            let (last, phase) = (self.resize(last, bits, Sign::Unsigned), self.phase(node, Pace::BITS, first));
            let phase = Hoisting(self).binary_imm(BinOp::And, phase, 7);
            let phase = Hoisting(self).resize(phase, bits, Sign::Unsigned);
            let own = match order {
                BitOrder::Lowest => self.intrinsic(Intrinsic::Fshr, &[last, most, phase]),
                BitOrder::Highest => {
                    if bits > 8 {
                        most = self.intrinsic(Intrinsic::Bswap, &[most]);
                    }
                    let last = self.binary_imm(BinOp::Shl, last, bits - 8);
                    let own = self.intrinsic(Intrinsic::Fshl, &[most, last, phase]);
                    self.binary_imm(BinOp::LShr, own, bits - chunk)
                }
            };
            let own = self.resize(own, chunk, Sign::Unsigned);
            masks.extend(self.masks_from(own, |lane| if order == BitOrder::Lowest { lane } else { chunk - 1 - lane }));
        }
        self.current.vectors[node] = Some(masks);
    }

    pub(super) fn store_bit(&mut self, node: Node, order: BitOrder) {
        let ([_, _, clears, flips, mask], lanes, chunk) = (self.plan.args(node), self.width.lanes.min, self.chunk());
        let is_masked = !self.plan.is_true(mask);
        let spare = is_masked.then(|| {
            let slot = Op::Alloca { bytes: (chunk / 8).into(), align: 1 };
            self.before_loop(|this| this.emit(slot, this.plan.layout.pointer, &[]))
        });
        for first in (0..self.width.total()).step_by(chunk as usize) {
            let [clears, flips, mask] = [clears, flips, mask].map(|condition| {
                if let Some(holds) = self.plan.small(condition) {
                    return self.int(Type::int(chunk), holds);
                }
                let parts = self.vector(condition);
                let own = self.map(&parts[(first / lanes) as usize..][..(chunk / lanes) as usize], |this, part| {
                    let part = this.freeze(part);
                    this.permute(part, (0..lanes).map(|lane| if order == BitOrder::Lowest { lane } else { lane ^ 7 }))
                });
                let own = self.concatenate(&own);
                self.bitmask(&[own])
            });
            let place = self.paced_address(node, Pace::BITS, first);
            let Some(spare) = spare else {
                self.change_bits(place, clears, flips);
                continue;
            };
            // A byte that no lane stores to must stay untouched, and a branch for each would be mispredicted.
            for byte in 0..chunk / 8 {
                let [clears, flips, mask] = [clears, flips, mask].map(|bits| {
                    let moved = self.binary_imm(BinOp::LShr, bits, 8 * byte);
                    self.resize(moved, 8, Sign::Unsigned)
                });
                let [own, spare] = [place, spare].map(|first| self.advance_imm(first, byte.into()));
                let is_stored = self.icmp_imm(IntPred::Ne, mask, 0);
                let place = self.select(is_stored, own, spare);
                self.change_bits(place, clears, flips);
            }
        }
    }

    fn change_bits(&mut self, place: Value, clears: Value, flips: Value) {
        let (old, keeps) = (self.read_bytes(place, self.type_of(flips).bytes()), self.not(clears));
        let kept = self.binary(BinOp::And, old, keeps);
        let new = self.binary(BinOp::Xor, kept, flips);
        self.write(place, new, BYTES);
    }
}
