//! Blocks that may be short. Only their first lanes are *live*: the others stand for no iteration, may hold
//! poison, and reach no access, branch or carried value.

use super::{Blocks, Generator, Wide, Width};
use crate::ir::{BinOp, CastOp, Emit, Intrinsic, Lanes, MaskedOp, Op, Sign, Type, Value};
use crate::plan::Access;

/// At least one lane.
#[derive(Clone, Copy)]
pub struct Live {
    /// In the type of counts.
    pub length: Value,
    /// The same lanes, where the target predicates by masks.
    pub mask: Option<Value>,
}

impl Generator<'_, '_> {
    /// The live lanes of the block that starts at `done`, which is below `limit`.
    pub(super) fn live_lanes(&mut self, limit: Value) -> Option<Live> {
        let (left, lanes) = (self.sub(limit, self.done), self.width.lanes);
        match self.width.blocks {
            Blocks::Whole => None,
            Blocks::Masked => {
                let mask = self.named("get.active.lane.mask", Type::BOOL.vector(lanes), &[self.done, limit]);
                let block = self.iterations(self.width);
                Some(Live { length: self.intrinsic(Intrinsic::UMin, &[left, block]), mask: Some(mask) })
            }
            Blocks::Counted => {
                let args = [left, self.int(Type::I32, lanes.min), self.int(Type::BOOL, lanes.scalable)];
                let length = self.named("experimental.get.vector.length", Type::I32, &args);
                Some(Live { length: self.resize(length, self.plan.count_type().bits(), Sign::Unsigned), mask: None })
            }
        }
    }

    /// The iterations that a block needs.
    pub(super) fn least_iterations(&mut self, width: Width) -> Value {
        if width.blocks == Blocks::Whole { self.iterations(width) } else { self.count(1) }
    }

    /// The iterations in this many parts of the current block.
    pub(super) fn live_in(&mut self, parts: u32) -> Value {
        self.current.live.map_or_else(|| self.lanes_in(parts), |live| live.length)
    }

    pub(super) fn all_lanes(&mut self, lanes: Lanes) -> Value {
        self.int(Type::BOOL.vector(lanes), 1)
    }

    /// A count as the last argument of a vector-predicated intrinsic.
    pub(super) fn explicit_length(&mut self, length: Value) -> Value {
        self.resize(length, 32, Sign::Unsigned)
    }

    /// `value` in the live lanes, and `otherwise` in the rest.
    pub(super) fn if_live(&mut self, value: Value, otherwise: Value) -> Value {
        match self.current.live {
            None => value,
            Some(Live { mask: Some(mask), .. }) => self.select(mask, value, otherwise),
            Some(Live { length, .. }) => {
                let args = [self.all_lanes(self.width.lanes), value, otherwise, self.explicit_length(length)];
                self.named("vp.merge", self.type_of(value), &args)
            }
        }
    }

    /// Zero in the lanes that are not live.
    pub(super) fn only_live(&mut self, parts: &[Value]) -> Wide {
        let zero = self.int_like(parts[0], 0);
        self.map(parts, |this, part| this.if_live(part, zero))
    }

    pub(super) fn any_live(&mut self, live: Live, mask: Value) -> Value {
        if live.mask.is_some() {
            let mask = self.only_live(&[mask]);
            return self.named("vector.reduce.or", Type::BOOL, &mask);
        }
        let args = [self.int(Type::BOOL, 0), mask, self.all_lanes(self.width.lanes), self.explicit_length(live.length)];
        self.named("vp.reduce.or", Type::BOOL, &args)
    }

    /// Loads the live lanes up to one that cannot be read, and ends the block there. The first must be readable.
    pub(super) fn load_to_first_fault(&mut self, place: Value, ty: Type, access: Access) -> Value {
        let live = self.current.live.expect("first-fault loads are planned for blocks that may be short");
        let (loaded, live) = match live.mask {
            Some(mask) => {
                let svbool = Type::BOOL.vector(Lanes { min: 16, scalable: true });
                let all = self.int(svbool, 1);
                self.emit(Op::Stateful("aarch64.sve.setffr"), Type::VOID, &[]);
                let bits = self.emit(Op::Stateful("aarch64.sve.ldff1"), ty.as_int(), &[mask, place]);
                let mut read = self.emit(Op::Stateful("aarch64.sve.rdffr.z"), svbool, &[all]);
                if self.type_of(mask) != svbool {
                    read = self.named("aarch64.sve.convert.from.svbool", self.type_of(mask), &[read]);
                }
                let mask = self.binary(BinOp::And, mask, read);
                let loaded = self.cast(if ty.is_ptr() { CastOp::IntToPtr } else { CastOp::Bitcast }, bits, ty);
                (loaded, Live { length: self.count_bits(Intrinsic::Ctpop, &[mask]), mask: Some(mask) })
            }
            None => {
                let args = [place, self.all_lanes(self.width.lanes), self.explicit_length(live.length)];
                let loaded = self.masked(MaskedOp::FirstFault, ty, access, &args);
                let read = self.emit(Op::Sibling(1), Type::I32, &[loaded]);
                (loaded, Live { length: self.resize(read, self.plan.count_type().bits(), Sign::Unsigned), mask: None })
            }
        };
        self.current.live = Some(live);
        self.freeze(loaded)
    }
}
