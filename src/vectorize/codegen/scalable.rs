//! Operations on vectors whose length is known only at run time, and so cannot be spelled lane by lane.

use super::Generator;
use crate::host::Features;
use crate::ir::{BinOp, Emit, Flags, IntPred, Intrinsic, Op, Sign, Type, Value};

/// The intrinsic that combines the lanes of a vector of floats.
pub(super) fn float_reduction(op: &Op) -> Option<&'static str> {
    Some(match op {
        Op::Binary(BinOp::FAdd) => "vector.reduce.fadd",
        Op::Intrinsic(Intrinsic::MinNum) => "vector.reduce.fmin",
        Op::Intrinsic(Intrinsic::MaxNum) => "vector.reduce.fmax",
        Op::Intrinsic(Intrinsic::Minimum) => "vector.reduce.fminimum",
        Op::Intrinsic(Intrinsic::Maximum) => "vector.reduce.fmaximum",
        _ => return None,
    })
}

impl Generator<'_, '_> {
    /// A pure intrinsic, by its name.
    pub(super) fn named(&mut self, name: &'static str, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Intrinsic(Intrinsic::Vector(name)), ty, args)
    }

    pub(super) fn scalable_steps(&mut self, step: Value, part: u32) -> Value {
        let bits = self.type_of(step).bits();
        let places = self.named("stepvector", Type::int(bits.max(8)).vector(self.width.lanes), &[]);
        let (places, earlier) = (self.resize(places, bits, Sign::Unsigned), self.lanes_in(part));
        let earlier = self.times(step, earlier);
        let [step, earlier] = [step, earlier].map(|value| self.splat(value));
        let scaled = self.mul(places, step);
        self.add(scaled, earlier)
    }

    pub(super) fn scalable_shift_in(&mut self, earlier: Value, current: Value) -> Value {
        let one = self.int(Type::I32, 1);
        self.named("vector.splice.right", self.type_of(current), &[earlier, current, one])
    }

    pub(super) fn scalable_extract(&mut self, parts: &[Value], index: Value) -> Value {
        let ty = self.type_of(parts[0]).lane();
        let first = self.emit(Op::ExtractLane, ty, &[parts[0], index]);
        (1..).zip(&parts[1..]).fold(first, |found, (part, &vector)| {
            let start = self.lanes_in(part);
            let (is_later, place) = (self.icmp(IntPred::Uge, index, start), self.sub(index, start));
            let own = self.emit(Op::ExtractLane, ty, &[vector, place]);
            self.select(is_later, own, found)
        })
    }

    pub(super) fn reduce_floats(&mut self, op: &Op, vector: Value, flags: Flags) -> Value {
        let (ty, name) = (self.type_of(vector).lane(), float_reduction(op).expect("the plan has a scalable form"));
        let start = (*op == Op::Binary(BinOp::FAdd)).then(|| op.neutral(ty)).flatten();
        let args: Vec<_> =
            start.map(|start| self.emit(Op::Const(start), ty, &[])).into_iter().chain([vector]).collect();
        self.flagged(Op::Intrinsic(Intrinsic::Vector(name)), ty, &args, flags)
    }

    /// `Cttz`, `Ctlz` or `Ctpop` of the mask's lanes.
    pub(super) fn count_scalable_lanes(&mut self, which: Intrinsic, mask: &[Value]) -> Value {
        let ty = self.plan.count_type();
        if which == Intrinsic::Ctpop && self.unit.features.contains(Features::SVE) {
            let counts = self.map(mask, |this, part| this.named("aarch64.sve.cntp", Type::I64, &[part, part]));
            let count = self.tree(&counts, &mut Self::add);
            return self.resize(count, ty.bits(), Sign::Unsigned);
        } else if which == Intrinsic::Ctpop {
            let ones = self.map(mask, |this, part| this.resize(part, 32, Sign::Unsigned));
            let count = self.horizontal(&Op::Binary(BinOp::Add), &ones, Flags::empty());
            return self.resize(count, ty.bits(), Sign::Unsigned);
        } else if which == Intrinsic::Ctlz {
            let reversed: Vec<_> = mask.iter().rev().map(|&part| self.reverse(part)).collect();
            return self.count_scalable_lanes(Intrinsic::Cttz, &reversed);
        }
        let (never_poison, lanes) = (self.int(Type::BOOL, 0), self.lanes_in(1));
        let counts = self.map(mask, |this, part| this.named("experimental.cttz.elts", ty, &[part, never_poison]));
        let total = counts.into_iter().rev().reduce(|later, own| {
            let (is_clear, both) = (self.icmp(IntPred::Eq, own, lanes), self.add(lanes, later));
            self.select(is_clear, both, own)
        });
        total.expect("a block has a part")
    }

    /// `room` divided by the block's iterations, these rounded up to a power of two.
    pub(super) fn scalable_share(&mut self, room: Value) -> Value {
        let (bits, lanes) = (self.type_of(room).bits(), self.iterations(self.width));
        let (below, count_bits) = (self.advance_imm(lanes, -1), self.count(self.plan.count_type().bits()));
        let zeros = self.intrinsic(Intrinsic::Ctlz, &[below]);
        let shift = self.sub(count_bits, zeros);
        let (fits, shift) = (self.icmp_imm(IntPred::Ult, shift, bits), self.resize(shift, bits, Sign::Unsigned));
        let (share, none) = (self.binary(BinOp::LShr, room, shift), self.int_like(room, 0));
        self.select(fits, share, none)
    }
}
