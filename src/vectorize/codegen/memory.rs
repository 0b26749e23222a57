//! Loads and stores, by the shape of their address.

use super::control::Odds;
use super::{Generator, Wide};
use crate::host::{Features, Measure, Operand};
use crate::ir::{BinOp, CastOp, Emit, Flags, IntPred, Lanes, MaskedOp, Op, Type, Value};
use crate::plan::{Access, Group, Node, Reach, Shape};

impl Generator<'_, '_> {
    /// The lanes that act; `None` for all of them. The scalar loop branches on a mask, so it is not poison.
    pub(super) fn lanes_acting(&mut self, mask: Node) -> Option<Wide> {
        let is_full = self.plan.is_true(mask) || self.shapes.is_uniform(mask) && self.current.occupied.contains(&mask);
        (!is_full).then(|| self.vector(mask))
    }

    pub(super) fn has_mask_registers(&self) -> bool {
        self.unit.features.intersects(Features::AVX512BW | Features::RVV) || self.width.lanes.scalable
    }

    pub(super) fn is_occupied(&mut self, mask: Node) -> Value {
        if self.current.occupied.contains(&mask) {
            return self.int(Type::BOOL, 1);
        } else if self.shapes.is_uniform(mask) {
            return self.freeze(self.scalar(mask));
        }
        let parts = self.vector(mask);
        let parts = self.map(&parts, Self::freeze);
        self.any(&parts)
    }

    /// The distance between the lanes' addresses in elements, if vectors hold such elements as arrays do.
    fn elements_apart(&self, address: Node, ty: Type) -> Option<i64> {
        let stride = self.shapes.of(address).stride().filter(|_| ty.bits() >= 8 && ty.bits().is_power_of_two())?;
        (stride % i64::from(ty.bytes()) == 0).then(|| stride / i64::from(ty.bytes()))
    }

    /// The lowest address that a part touches.
    pub(super) fn part_address(&mut self, address: Node, part: u32) -> Value {
        let Shape::Strided(stride) = self.shapes.of(address) else { panic!("{address} is not strided") };
        let lanes = self.lanes_in(part + u32::from(stride < 0));
        let lane = self.advance_imm(lanes, stride.signum().min(0));
        let offset = self.binary_imm(BinOp::Mul, lane, stride);
        self.index(self.scalar(address), offset, 1)
    }

    pub(super) fn read(&mut self, address: Value, ty: Type, access: Access) -> Value {
        let align = access.align.min(ty.bytes());
        if matches!(access.reach, Reach::Certain | Reach::Object) {
            return self.emit(Op::Load { align }, ty, &[address]);
        }
        let loaded = self.emit(Op::SpeculativeLoad { align }, ty, &[address]);
        self.freeze(loaded)
    }

    pub(super) fn load(&mut self, node: Node, access: Access) {
        let ([address, mask], ty) = (self.plan.args(node), self.plan[node].ty);
        if self.shapes.is_uniform(address) {
            let args = [self.scalar(address), self.is_occupied(mask)];
            self.scalars[node] = self.one_lane(node, &args);
            return;
        } else if self.width.is_predicated() {
            self.current.vectors[node] = Some(self.predicated(node, access, None));
            return;
        }
        let (vector, acting) = (ty.vector(self.width.lanes), self.lanes_acting(mask));
        self.current.vectors[node] = Some(match (self.elements_apart(address, ty), acting) {
            (Some(1 | -1), Some(_)) if self.shapes.is_uniform(mask) => {
                let (acts, unread) = (self.is_occupied(mask), self.each_part(|this, _| this.poison(vector)));
                self.when(acts, Odds::Even, &unread, |this| this.load_adjacent(node, access, None).to_vec()).into()
            }
            (_, Some(_)) if self.unit.masked_loads_read_all => return self.replicate(node),
            // On x86 an empty mask takes hundreds of cycles on a page that is not there.
            (Some(1 | -1), Some(acting)) if self.unit.features.contains(Features::AVX2) => {
                let (acts, unread) = (self.is_occupied(mask), self.each_part(|this, _| this.poison(vector)));
                self.when(acts, Odds::Likely, &unread, |this| this.load_adjacent(node, access, Some(acting)).to_vec())
                    .into()
            }
            (Some(1 | -1), acting) => self.load_adjacent(node, access, acting),
            (Some(stride @ 2..=Group::MAX_STRIDE), None) if self.env.may_speculate() => {
                self.fields(address, ty, access, &Group { stride: stride as u32, members: [0].into() }, 0)
            }
            (_, acting)
                if access.reach == Reach::Certain
                    && self.prefers_vector(MaskedOp::Gather, vector, acting.is_some()) =>
            {
                let (addresses, acting) = (self.vector(address), acting.unwrap_or_else(|| self.vector(mask)));
                self.zip(&addresses, &acting, |this, addresses, acting| {
                    let unread = this.poison(vector);
                    this.masked(MaskedOp::Gather, vector, access, &[addresses, acting, unread])
                })
            }
            _ if access.reach.may_leave_object() => {
                let lanes = (0..self.width.total()).map(|lane| {
                    let lane = self.count(lane);
                    let place = self.lane(address, lane);
                    self.read(place, ty, access)
                });
                let lanes: Vec<_> = lanes.collect();
                self.assemble(&lanes)
            }
            _ => return self.replicate(node),
        });
    }

    fn load_adjacent(&mut self, node: Node, access: Access, acting: Option<Wide>) -> Wide {
        let (address, vector) = (self.plan.address(node), self.plan[node].ty.vector(self.width.lanes));
        let goes_back = self.shapes.of(address).stride() < Some(0);
        self.each_part(|this, part| {
            let orient = |this: &mut Self, value| if goes_back { this.reverse(value) } else { value };
            let place = this.part_address(address, part);
            let loaded = match &acting {
                None => this.read(place, vector, access),
                Some(acting) => {
                    let args = [place, orient(this, acting[part as usize]), this.poison(vector)];
                    this.masked(MaskedOp::Load, vector, access, &args)
                }
            };
            orient(this, loaded)
        })
    }

    pub(super) fn masked(&mut self, operation: MaskedOp, data: Type, access: Access, args: &[Value]) -> Value {
        let align = access.align.min(data.bytes().next_power_of_two());
        self.emit(Op::Masked { operation, align }, if operation.writes() { Type::VOID } else { data }, args)
    }

    /// Whether a gather or scatter instruction beats an access for each lane.
    fn prefers_vector(&self, operation: MaskedOp, data: Type, is_masked: bool) -> bool {
        let target = self.env.target;
        let cost = || {
            let operand = |ty: Type| Operand { ty: Type { lanes: data.lanes, ..ty }, constant: None, is_splat: false };
            let [values, addresses, mask] = [data, self.plan.layout.pointer, Type::BOOL].map(operand);
            let (ty, args) = if operation.writes() {
                (Type::VOID, [values, addresses, mask])
            } else {
                (data, [addresses, mask, values])
            };
            target.cost(&Op::Masked { operation, align: data.bytes() }, ty, &args, Measure::Throughput)
        };
        // x86's take longer on many processors than the target's costs say.
        let is_fast =
            || !self.unit.features.contains(Features::SSE2) && cost().is_some_and(|cost| cost <= 3 * data.lane_count());
        data.bits().is_power_of_two()
            && data.bits() >= 8
            && target.has_masked(operation, data, data.bytes())
            && (is_masked || is_fast())
    }

    /// Only the first block's values come from memory. The loop gives each later one those of the block before.
    pub(super) fn recall(&mut self, node: Node, access: Access) {
        let (address, ty) = (self.plan.address(node), self.plan[node].ty.vector(self.width.lanes));
        let phi = self.carry(|this| {
            let (first, ahead) =
                (this.first_in_loop(address), this.shapes.of(address).stride().is_some_and(|stride| stride > 0));
            let back = if ahead { 0 } else { (ty.lane_count() - 1) * ty.bytes() };
            let place = this.advance_imm(first, -i64::from(back));
            let loaded = this.read(place, ty, access);
            if ahead { loaded } else { this.reverse(loaded) }
        });
        self.current.vectors[node] = Some(self.each_part(|_, _| phi));
    }

    pub(super) fn load_bytes(&mut self, node: Node, access: Access) {
        if self.width.is_predicated() {
            self.current.vectors[node] = Some(self.predicated_bytes(node, access));
            return;
        }
        let (ty, lanes) = (self.plan[node].ty, self.width.lanes);
        self.current.vectors[node] = Some(self.each_part(|this, part| {
            let place = this.part_address(this.plan.address(node), part);
            let bytes = this.read(place, Type::I8.vector(Lanes { min: lanes.min * ty.bytes(), ..lanes }), access);
            let bytes = this.freeze(bytes);
            this.cast(CastOp::Bitcast, bytes, ty.vector(lanes))
        }));
    }

    pub(super) fn load_group(&mut self, node: Node, access: Access, group: &Group) {
        if self.width.is_predicated() {
            return self.predicated_load_group(node, access, group);
        }
        let (address, ty) = (self.plan.address(node), self.plan[node].ty);
        let records: Vec<_> =
            (0..self.width.parts).map(|part| self.records(address, ty, access, group, part)).collect();
        self.define_parts(node, |this, index| records.iter().map(|halves| this.field(*halves, group, index)).collect());
    }

    fn fields(&mut self, address: Node, ty: Type, access: Access, group: &Group, index: usize) -> Wide {
        self.each_part(|this, part| {
            let halves = this.records(address, ty, access, group, part);
            this.field(halves, group, index)
        })
    }

    /// One part's records. A gap at the end must not be read, so then there are two halves, which overlap by it.
    fn records(&mut self, address: Node, ty: Type, access: Access, group: &Group, part: u32) -> [Value; 2] {
        let (place, length) = (self.part_address(address, part), group.stride * self.width.lanes.min);
        if trailing_gap(group) == 0 {
            let ty = ty.vector(Lanes::fixed(length));
            return [self.read(place, ty, access), self.poison(ty)];
        }
        let second = self.advance_imm(place, ((length / 2 - trailing_gap(group)) * ty.bytes()).into());
        [place, second].map(|place| self.read(place, ty.vector(Lanes::fixed(length / 2)), access))
    }

    fn field(&mut self, [first, second]: [Value; 2], group: &Group, index: usize) -> Value {
        let half = self.type_of(first).lane_count();
        let places = (0..self.width.lanes.min).map(|lane| lane * group.stride + group.members[index]);
        self.shuffle(first, second, places.map(|place| if place < half { place } else { place + trailing_gap(group) }))
    }

    pub(super) fn store_group(&mut self, node: Node, access: Access, group: &Group) {
        let (args, lanes) = (&self.plan[node].args, self.width.lanes.min);
        let fields: Vec<_> = args[1..].iter().map(|&value| self.vector(value)).collect();
        if self.width.is_predicated() {
            return self.predicated_store_group(node, access, group, &fields);
        }
        for part in 0..self.width.parts {
            let joined = self.concatenate(&fields.iter().map(|field| field[part as usize]).collect::<Vec<_>>());
            let records = self.permute(
                joined,
                (0..lanes * group.stride).map(|place| place % group.stride * lanes + place / group.stride),
            );
            let place = self.part_address(args[0], part);
            self.write(place, records, access);
        }
    }

    pub(super) fn write(&mut self, address: Value, value: Value, access: Access) {
        self.emit(Op::Store { align: access.align.min(self.type_of(value).bytes()) }, Type::VOID, &[address, value]);
    }

    pub(super) fn store(&mut self, node: Node, access: Access) {
        let ([address, value, mask], ty) = (self.plan.args(node), self.plan.accessed_type(node));
        if self.width.is_predicated() {
            let values = self.vector(value);
            self.predicated(node, access, Some(values));
            return;
        }
        let (vector, acting) = (ty.vector(self.width.lanes), self.lanes_acting(mask));
        let Some(direction @ (1 | -1)) = self.elements_apart(address, ty) else {
            if !self.prefers_vector(MaskedOp::Scatter, vector, acting.is_some()) {
                return self.replicate(node);
            }
            let (values, addresses, acting) =
                (self.vector(value), self.vector(address), acting.unwrap_or_else(|| self.vector(mask)));
            for args in itertools::izip!(values, addresses, acting) {
                self.masked(MaskedOp::Scatter, vector, access, &<[_; 3]>::from(args));
            }
            return;
        };
        let orient = |this: &mut Self, value| if direction < 0 { this.reverse(value) } else { value };
        let write_all = |this: &mut Self, acting: Option<&Wide>| {
            for (part, value) in (0..).zip(this.vector(value)) {
                let (place, value) = (this.part_address(address, part), orient(this, value));
                match acting.map(|acting| orient(this, acting[part as usize])) {
                    Some(acting) => _ = this.masked(MaskedOp::Store, vector, access, &[value, place, acting]),
                    None => this.write(place, value, access),
                }
            }
            Vec::new()
        };

        match acting {
            Some(_) if self.shapes.is_uniform(mask) => {
                let acts = self.is_occupied(mask);
                self.when(acts, Odds::Even, &[], |this| write_all(this, None));
            }
            // Masked stores are slow or missing, and real masks are often full or empty.
            Some(acting) if !self.has_mask_registers() => {
                let [full, mixed, done] = [(); 3].map(|()| self.new_merge(&[]));
                if acting.len() > 1 {
                    // One part is enough to tell most mixed masks.
                    let bits = self.bitmask(&acting[..1]);
                    let bits = self.advance_imm(bits, 1);
                    let is_mixed = self.icmp_imm(IntPred::Ugt, bits, 1);
                    self.go_to_if(is_mixed, Odds::Unlikely, &mixed, &[]);
                }
                let is_full = self.horizontal(&Op::Binary(BinOp::And), &acting, Flags::empty());
                self.go_to_if(is_full, Odds::Even, &full, &[]);
                let is_mixed = self.any(&acting);
                self.fork(is_mixed, Odds::Even, [mixed.block, done.block]);
                for (way, acting) in [(full, None), (mixed, Some(&acting))] {
                    self.builder.block = way.block;
                    write_all(self, acting);
                    self.go_to(&done, &[]);
                }
                self.builder.block = done.block;
            }
            // On x86 an empty mask takes hundreds of cycles on a page that was never written, and holds up later loads.
            Some(acting) if self.unit.features.contains(Features::AVX512BW) => {
                let acts = self.any(&acting);
                self.when(acts, Odds::Even, &[], |this| write_all(this, Some(&acting)));
            }
            _ => _ = write_all(self, acting.as_ref()),
        }
    }
}

pub(super) fn trailing_gap(group: &Group) -> u32 {
    group.stride - 1 - group.members[group.members.len() - 1]
}
