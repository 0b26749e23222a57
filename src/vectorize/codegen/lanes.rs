//! Operations on the lanes and parts of a block.

use super::{Generator, Wide, Width};
use crate::ir::{BinOp, CastOp, Emit, Flags, Int, IntPred, Intrinsic, Lanes, Op, Sign, Type, Value};

impl Generator<'_, '_> {
    pub(super) fn count(&mut self, count: u32) -> Value {
        self.int(self.plan.count_type(), count)
    }

    pub(super) fn iterations(&mut self, width: Width) -> Value {
        let least = self.count(width.total());
        if !width.lanes.scalable {
            return least;
        }
        let scale = self.emit(Op::Intrinsic(Intrinsic::VScale), self.plan.count_type(), &[]);
        self.mul(scale, least)
    }

    /// The lanes in this many parts.
    pub(super) fn lanes_in(&mut self, parts: u32) -> Value {
        self.iterations(Width { parts, ..self.width })
    }

    pub(super) fn each_part(&mut self, mut make: impl FnMut(&mut Self, u32) -> Value) -> Wide {
        (0..self.width.parts).map(|part| make(self, part)).collect()
    }

    pub(super) fn map(&mut self, parts: &[Value], mut make: impl FnMut(&mut Self, Value) -> Value) -> Wide {
        parts.iter().map(|&part| make(self, part)).collect()
    }

    pub(super) fn zip(
        &mut self,
        a: &[Value],
        b: &[Value],
        mut make: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Wide {
        a.iter().zip(b).map(|(&a, &b)| make(self, a, b)).collect()
    }

    /// Combines values in pairs, which keeps the chain short.
    pub(super) fn tree(
        &mut self,
        values: &[Value],
        combine: &mut impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let (left, right) = values.split_at(values.len().div_ceil(2));
        if right.is_empty() {
            return left[0];
        }
        let (left, right) = (self.tree(left, combine), self.tree(right, combine));
        combine(self, left, right)
    }

    pub(super) fn splat(&mut self, value: Value) -> Value {
        let ty = self.type_of(value).vector(self.width.lanes);
        match &self.builder.function[value].op {
            op @ (Op::Const(_) | Op::Poison) => self.emit(op.clone(), ty, &[]),
            _ => self.emit(Op::Splat, ty, &[value]),
        }
    }

    pub(super) fn constants(&mut self, element: Type, lanes: impl Iterator<Item = Int>) -> Value {
        let lanes: std::rc::Rc<[Int]> = lanes.collect();
        self.emit(Op::ConstVector(lanes.clone()), element.vector(Lanes::fixed(lanes.len() as u32)), &[])
    }

    /// `step` times each lane's place in the block.
    pub(super) fn steps(&mut self, step: Value, part: u32) -> Value {
        if self.width.lanes.scalable {
            return self.scalable_steps(step, part);
        }
        let (ty, lanes) = (self.type_of(step), self.width.lanes.min);
        let factor = self.as_constant(step).cloned();
        let scaled = |lane| Int::new(ty.bits(), lane).mul(factor.as_ref().unwrap_or(&Int::new(ty.bits(), 1)));
        let places = self.constants(ty, (part * lanes..(part + 1) * lanes).map(scaled));
        if factor.is_some() {
            return places;
        }
        let step = self.splat(step);
        self.mul(places, step)
    }

    /// Lanes of `a` followed by `b`.
    pub(super) fn shuffle(&mut self, a: Value, b: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        let (ty, lanes): (_, std::rc::Rc<[u32]>) = (self.type_of(a), lanes.into_iter().collect());
        if lanes.iter().copied().eq(0..ty.lane_count()) {
            return a;
        }
        self.emit(Op::Shuffle(lanes.clone()), ty.vector(Lanes::fixed(lanes.len() as u32)), &[a, b])
    }

    pub(super) fn permute(&mut self, a: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        let unused = self.poison(self.type_of(a));
        self.shuffle(a, unused, lanes)
    }

    /// The first `count` lanes; more than there are are poison.
    pub(super) fn with_lanes(&mut self, a: Value, count: u32) -> Value {
        let own = self.type_of(a).lane_count();
        self.permute(a, (0..count).map(|lane| lane.min(own)))
    }

    pub(super) fn concatenate(&mut self, parts: &[Value]) -> Value {
        self.tree(parts, &mut |this, a, b| {
            let (first, second) = (this.type_of(a).lane_count(), this.type_of(b).lane_count());
            let b = this.with_lanes(b, first);
            this.shuffle(a, b, 0..first + second)
        })
    }

    /// Vectors of `count` lanes each.
    pub(super) fn split(&mut self, a: Value, count: u32) -> Wide {
        (0..self.type_of(a).lane_count())
            .step_by(count as usize)
            .map(|first| self.permute(a, first..first + count))
            .collect()
    }

    pub(super) fn reverse(&mut self, a: Value) -> Value {
        if self.width.lanes.scalable {
            return self.named("vector.reverse", self.type_of(a), &[a]);
        }
        self.permute(a, (0..self.type_of(a).lane_count()).rev())
    }

    /// The same bits as lanes of another type.
    pub(super) fn reinterpret(&mut self, a: Value, element: Type) -> Value {
        let ty = self.type_of(a);
        self.cast(
            CastOp::Bitcast,
            a,
            element.vector(Lanes { min: ty.lane_count() * ty.bits() / element.bits(), ..self.width.lanes }),
        )
    }

    pub(super) fn extract(&mut self, parts: &[Value], index: Value) -> Value {
        if self.width.lanes.scalable {
            return self.scalable_extract(parts, index);
        }
        let lanes = self.type_of(parts[0]).lane_count();
        let (vector, index) = match self.as_constant(index).and_then(Int::to_u64) {
            Some(index) => (parts[index as usize / lanes as usize], self.count(index as u32 % lanes)),
            None => (self.concatenate(parts), index),
        };
        self.emit(Op::ExtractLane, self.type_of(vector).lane(), &[vector, index])
    }

    pub(super) fn last_of(&mut self, vector: Value) -> Value {
        let lanes = self.live_in(1);
        let index = self.advance_imm(lanes, -1);
        self.extract(&[vector], index)
    }

    pub(super) fn assemble(&mut self, lanes: &[Value]) -> Wide {
        let ty = self.type_of(lanes[0]).vector(self.width.lanes);
        let parts = lanes.chunks(ty.lane_count() as usize).map(|part| {
            if let Some(known) = part.iter().map(|&lane| self.as_constant(lane).cloned()).collect::<Option<Vec<_>>>() {
                return self.constants(ty.lane(), known.into_iter());
            }
            (0..).zip(part).fold(self.poison(ty), |vector, (index, &lane)| {
                let index = self.count(index);
                self.emit(Op::InsertLane, ty, &[vector, lane, index])
            })
        });
        parts.collect()
    }

    /// All lanes of all parts, combined by an associative and commutative operation.
    pub(super) fn horizontal(&mut self, op: &Op, parts: &[Value], flags: Flags) -> Value {
        let mut combine = |this: &mut Self, a, b| this.flagged(op.clone(), this.type_of(a), &[a, b], flags);
        let vector = self.tree(parts, &mut combine);
        let name = match op {
            Op::Binary(BinOp::Add) => "vector.reduce.add",
            Op::Binary(BinOp::Mul) => "vector.reduce.mul",
            Op::Binary(BinOp::And) => "vector.reduce.and",
            Op::Binary(BinOp::Or) => "vector.reduce.or",
            Op::Binary(BinOp::Xor) => "vector.reduce.xor",
            Op::Intrinsic(Intrinsic::UMin) => "vector.reduce.umin",
            Op::Intrinsic(Intrinsic::UMax) => "vector.reduce.umax",
            Op::Intrinsic(Intrinsic::SMin) => "vector.reduce.smin",
            Op::Intrinsic(Intrinsic::SMax) => "vector.reduce.smax",
            _ if self.width.lanes.scalable => return self.reduce_floats(op, vector, flags),
            _ => return self.by_halving(vector, &mut combine),
        };
        self.emit(Op::Intrinsic(Intrinsic::Vector(name)), self.type_of(vector).lane(), &[vector])
    }

    pub(super) fn by_halving(
        &mut self,
        mut vector: Value,
        combine: &mut impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        while self.type_of(vector).lane_count() > 1 {
            let halves = self.split(vector, self.type_of(vector).lane_count() / 2);
            vector = combine(self, halves[0], halves[1]);
        }
        let first = self.count(0);
        self.extract(&[vector], first)
    }

    /// The mask must be frozen, here and below.
    pub(super) fn any(&mut self, mask: &[Value]) -> Value {
        match self.current.live {
            Some(live) => self.any_live(live, mask[0]),
            None => self.horizontal(&Op::Binary(BinOp::Or), mask, Flags::empty()),
        }
    }

    /// An integer whose bit `i` is lane `i`.
    pub(super) fn bitmask(&mut self, mask: &[Value]) -> Value {
        let lanes = self.type_of(mask[0]).lane_count();
        let mut bits = self.int(Type::int(lanes * mask.len() as u32), 0);
        for (index, &part) in (0..).zip(mask) {
            let part = if self.plan.layout.big_endian { self.reverse(part) } else { part };
            let own = self.cast(CastOp::Bitcast, part, Type::int(lanes));
            let own = self.resize(own, self.type_of(bits).bits(), Sign::Unsigned);
            let own = self.binary_imm(BinOp::Shl, own, index * lanes);
            bits = self.binary(BinOp::Or, bits, own);
        }
        bits
    }

    /// The inverse of `bitmask`.
    pub(super) fn masks_of(&mut self, bits: Value) -> Wide {
        self.masks_from(bits, |lane| lane)
    }

    /// As many lanes as the integer has bits, each with the bit that `source` names. Without mask registers, a backend
    /// may take a `bitcast` apart bit by bit, so each lane gets a copy of its digit and tests that.
    pub(super) fn masks_from(&mut self, bits: Value, source: impl Fn(u32) -> u32) -> Wide {
        let (lanes, count) = (self.width.lanes.min, self.type_of(bits).bits());
        let digit = Type::int((self.unit.bits / lanes).next_power_of_two().clamp(8, 32));
        let whole = self.resize(bits, count.next_power_of_two().max(digit.bits()), Sign::Unsigned);
        let (digits, is_reversed) = (self.type_of(whole).bits() / digit.bits(), self.plan.layout.big_endian);
        let copies = Lanes::fixed(lanes.div_ceil(digits));
        let copies = self.emit(Op::Splat, self.type_of(whole).vector(copies), &[whole]);
        let copies = self.reinterpret(copies, digit);
        let part = |first: u32| {
            let place = |lane: u32| {
                let own = source(first + lane) / digit.bits();
                lane / digits * digits + if is_reversed { digits - 1 - own } else { own }
            };
            let spread = self.permute(copies, (0..lanes).map(place));
            let own_bit = |lane: u32| Int::new(digit.bits(), 1_u64 << (source(first + lane) % digit.bits()));
            let own_bits = self.constants(digit, (0..lanes).map(own_bit));
            let found = self.binary(BinOp::And, spread, own_bits);
            self.icmp(IntPred::Eq, found, own_bits)
        };
        (0..count).step_by(lanes as usize).map(part).collect()
    }

    /// `Cttz`, `Ctlz` or `Ctpop` of the mask's bits.
    pub(super) fn count_bits(&mut self, which: Intrinsic, mask: &[Value]) -> Value {
        if self.width.lanes.scalable {
            return self.count_scalable_lanes(which, mask);
        }
        let bits = self.bitmask(mask);
        let count = self.intrinsic(which, &[bits]);
        self.resize(count, self.plan.count_type().bits(), Sign::Unsigned)
    }

    pub(super) fn first_lane(&mut self, mask: &[Value]) -> Value {
        self.count_bits(Intrinsic::Cttz, mask)
    }

    pub(super) fn last_lane(&mut self, mask: &[Value]) -> Value {
        let lanes = self.iterations(self.width);
        let (last, after) = (self.advance_imm(lanes, -1), self.count_bits(Intrinsic::Ctlz, mask));
        self.sub(last, after)
    }
}
