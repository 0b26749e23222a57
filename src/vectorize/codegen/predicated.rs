//! Loads and stores of scalable vectors, and of blocks that may be short. None is made lane by lane.

use super::{Blocks, Generator, Wide, Width, live::Live};
use crate::ir::{CastOp, Emit, Intrinsic, Lanes, MaskedOp, Op, Type, Value};
use crate::plan::{Access, Group, Node};

/// How the lanes of a load or store find their addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Forward,
    Backward,
    Strided(i64),
    Scattered,
}

impl Route {
    pub fn new(stride: Option<i64>, ty: Type, blocks: Blocks) -> Self {
        let size = i64::from(ty.bytes());
        match stride {
            Some(stride) if stride == size => Self::Forward,
            // The lanes of a strided store have no order, so they must not overlap.
            Some(stride) if blocks == Blocks::Counted && stride.unsigned_abs() >= size as u64 => Self::Strided(stride),
            Some(stride) if stride == -size => Self::Backward,
            _ => Self::Scattered,
        }
    }
}

/// Whether a group is accessed as one long vector. Otherwise each member is strided.
pub(super) fn is_interleaved(group: &Group, blocks: Blocks) -> bool {
    matches!(group.stride, 2 | 4) && (blocks != Blocks::Counted || group.members.len() as u32 == group.stride)
}

impl Width {
    pub(super) fn is_predicated(self) -> bool {
        self.lanes.scalable || self.blocks != Blocks::Whole
    }
}

impl Generator<'_, '_> {
    /// Reads a vector of type `ty`, or writes `value`, in the `live` lanes for which `acting` holds.
    fn transfer(&mut self, route: Route, place: Value, data: Data, acting: Option<Value>, live: Option<Live>) -> Value {
        let Data { ty, value, access } = data;
        let all = self.int(ty.with_element(Type::BOOL), 1);
        if let Some(Live { length, mask: None }) = live {
            let (operations, stride) = match route {
                Route::Forward => ([MaskedOp::CountedLoad, MaskedOp::CountedStore], None),
                Route::Strided(stride) => {
                    ([MaskedOp::StridedLoad, MaskedOp::StridedStore], Some(self.int_like(length, stride)))
                }
                _ => ([MaskedOp::CountedGather, MaskedOp::CountedScatter], None),
            };
            let args = [value, Some(place), stride, acting.or(Some(all)), Some(self.explicit_length(length))];
            let args: Vec<_> = args.into_iter().flatten().collect();
            return self.masked(operations[usize::from(value.is_some())], ty, access, &args);
        }
        let mask = match (live.and_then(|live| live.mask), acting) {
            (Some(live), Some(acting)) => Some(self.and_then(live, acting)),
            (live, acting) => live.or(acting),
        };
        let orient = |this: &mut Self, value| if route == Route::Backward { this.reverse(value) } else { value };
        let (mask, value) = (mask.map(|mask| orient(self, mask)), value.map(|value| orient(self, value)));
        let (unread, align) = (self.poison(ty), access.align.min(ty.bytes()));
        let loaded = match (route, value, mask) {
            (Route::Scattered, None, _) => {
                self.masked(MaskedOp::Gather, ty, access, &[place, mask.unwrap_or(all), unread])
            }
            (_, None, Some(mask)) => self.masked(MaskedOp::Load, ty, access, &[place, mask, unread]),
            (_, None, None) => self.emit(Op::Load { align }, ty, &[place]),
            (Route::Scattered, Some(value), _) => {
                return self.masked(MaskedOp::Scatter, ty, access, &[value, place, mask.unwrap_or(all)]);
            }
            (_, Some(value), Some(mask)) => return self.masked(MaskedOp::Store, ty, access, &[value, place, mask]),
            (_, Some(value), None) => return self.emit(Op::Store { align }, Type::VOID, &[place, value]),
        };
        orient(self, loaded)
    }

    /// A load, or a store of `values`, with the recipe's address and mask.
    pub(super) fn predicated(&mut self, node: Node, access: Access, values: Option<Wide>) -> Wide {
        let (plan, address) = (self.plan, self.plan.address(node));
        let ty = plan.accessed_type(node).vector(self.width.lanes);
        if access.reach.may_leave_object() {
            return self.each_part(|this, _| this.load_to_first_fault(this.scalar(address), ty, access));
        }
        let route = Route::new(self.shapes.of(address).stride(), ty, self.width.blocks);
        let acting = self.lanes_acting(plan.mask(node).expect("loads and stores have masks"));
        let places = match route {
            Route::Scattered => self.vector(address),
            Route::Strided(_) => self.each_part(|this, _| this.scalar(address)),
            _ => self.each_part(|this, part| this.part_address(address, part)),
        };
        self.each_part(|this, part| {
            let own = |parts: &Option<Wide>| parts.as_ref().map(|parts| parts[part as usize]);
            let data = Data { ty, value: own(&values), access };
            this.transfer(route, places[part as usize], data, own(&acting), this.current.live)
        })
    }

    /// Accesses the first `length` elements of a vector.
    fn leading(&mut self, place: Value, data: Data, length: Value) -> Value {
        let mask = (self.width.blocks != Blocks::Counted).then(|| {
            let first = self.count(0);
            self.named("get.active.lane.mask", data.ty.with_element(Type::BOOL), &[first, length])
        });
        self.transfer(Route::Forward, place, data, None, Some(Live { length, mask }))
    }

    /// Accesses one part's records as one long vector, but for `gap` elements at its end.
    fn records_of(&mut self, node: Node, part: u32, data: Data, gap: u32) -> Value {
        let place = self.part_address(self.plan.address(node), part);
        if gap == 0 && self.current.live.is_none() {
            return self.transfer(Route::Forward, place, data, None, None);
        }
        let (records, each) = (self.live_in(1), self.count(data.ty.lane_count() / self.width.lanes.min));
        let length = self.mul(records, each);
        let length = self.advance_imm(length, -i64::from(gap));
        self.leading(place, data, length)
    }

    fn longer(&self, element: Type, factor: u32) -> Type {
        element.vector(Lanes { min: self.width.lanes.min * factor, ..self.width.lanes })
    }

    fn strided_member(&mut self, node: Node, group: &Group, member: u32, data: Data) -> Value {
        let size = data.ty.bytes();
        let place = self.advance_imm(self.scalar(self.plan.address(node)), (member * size).into());
        self.transfer(Route::Strided((group.stride * size).into()), place, data, None, self.current.live)
    }

    pub(super) fn predicated_bytes(&mut self, node: Node, access: Access) -> Wide {
        let ty = self.plan[node].ty;
        self.each_part(|this, part| {
            let data = Data { ty: this.longer(Type::I8, ty.bytes()), value: None, access };
            let bytes = this.records_of(node, part, data, 0);
            let bytes = this.freeze(bytes);
            this.cast(CastOp::Bitcast, bytes, this.longer(ty, 1))
        })
    }

    pub(super) fn predicated_load_group(&mut self, node: Node, access: Access, group: &Group) {
        let ty = self.longer(self.plan[node].ty, 1);
        if !is_interleaved(group, self.width.blocks) {
            let data = Data { ty, value: None, access };
            return self.define_parts(node, |this, index| {
                this.each_part(|this, _| this.strided_member(node, group, group.members[index], data))
            });
        }
        let firsts = self.each_part(|this, part| {
            let data = Data { ty: this.longer(ty, group.stride), value: None, access };
            let records = this.records_of(node, part, data, super::memory::trailing_gap(group));
            this.emit(Op::Deinterleave(group.stride), ty, &[records])
        });
        self.define_parts(node, |this, index| {
            this.map(&firsts, |this, first| this.emit(Op::Sibling(group.members[index]), ty, &[first]))
        });
    }

    pub(super) fn predicated_store_group(&mut self, node: Node, access: Access, group: &Group, fields: &[Wide]) {
        let ty = self.type_of(fields[0][0]);
        for part in 0..self.width.parts {
            let values: Vec<_> = fields.iter().map(|field| field[part as usize]).collect();
            if is_interleaved(group, self.width.blocks) {
                let name = if group.stride == 2 { "vector.interleave2" } else { "vector.interleave4" };
                let ty = self.longer(ty, group.stride);
                let value = Some(self.named(name, ty, &values));
                self.records_of(node, part, Data { ty, value, access }, 0);
            } else {
                for (member, value) in (0..).zip(values) {
                    self.strided_member(node, group, member, Data { ty, value: Some(value), access });
                }
            }
        }
    }

    /// Packs the kept lanes in a register, and stores as many as there are.
    pub(super) fn predicated_compress(&mut self, place: Value, value: Value, kept: Value, access: Access) {
        let (ty, count) = (self.type_of(value), self.count_bits(Intrinsic::Ctpop, &[kept]));
        let rest = self.poison(ty);
        let value = Some(self.named("experimental.vector.compress", ty, &[value, kept, rest]));
        self.leading(place, Data { ty, value, access }, count);
    }
}

/// What an access moves.
#[derive(Clone, Copy)]
struct Data {
    ty: Type,
    /// `None` for a load.
    value: Option<Value>,
    access: Access,
}
