//! The LLVM type in which clang keeps a C type.
//!
//! Several ABIs are defined only by what LLVM's backend does with that type, so its padding arrays
//! and the integers that hold its bit-fields decide which registers are used.

use super::{Kind, Layout, Member, RecordLayout};
use crate::model::{BitFields, Model};
use crate::{Piece, Repr, Role, Scalar};

/// Spells C types for one target.
pub(crate) struct Speller {
    model: Model,
    /// Neighbouring bit-fields may share an integer of up to this many bytes, aligned or not.
    /// Without it the integer is aligned, and no larger than a pointer.
    unaligned_units: Option<u64>,
    /// The most that LLVM aligns an integer of more than 64 bits to.
    wide_int_align: u64,
}

impl Speller {
    pub fn new(model: Model) -> Self {
        Self { wide_int_align: model.int128.unwrap_or(model.scalar_align), model, unaligned_units: None }
    }

    pub fn with_unaligned_units(model: Model, register: u64) -> Self {
        Self { unaligned_units: Some(register), ..Self::new(model) }
    }

    pub fn with_wide_int_align(model: Model, wide_int_align: u64) -> Self {
        Self { wide_int_align, ..Self::new(model) }
    }

    /// The type of a value in registers.
    pub fn value(&self, ty: &Layout) -> Repr {
        if ty.is_aggregate() { self.memory(ty) } else { Repr::of(ty) }
    }

    /// The value as one piece.
    pub fn whole(&self, ty: &Layout) -> Vec<Piece> {
        vec![Piece::new(0, self.value(ty))]
    }

    /// The value with its outermost struct taken apart.
    pub fn flattened(&self, ty: &Layout) -> Vec<Piece> {
        match self.value(ty) {
            Repr::Struct { packed, fields } => self.place(packed, &fields),
            other => vec![Piece::new(0, other)],
        }
    }

    /// The fields of a struct with their offsets.
    pub fn place(&self, packed: bool, fields: &[Repr]) -> Vec<Piece> {
        let mut end = 0_u64;
        let place = |field: &Repr| {
            let offset = if packed { end } else { end.next_multiple_of(self.align(field)) };
            end = offset + self.size(field);
            Piece::new(offset, field.clone())
        };
        fields.iter().map(place).collect()
    }

    /// The scalar or vector that starts exactly `offset` bytes into `repr`. An array has no end here.
    pub fn leaf_at(&self, repr: &Repr, offset: u64) -> Option<Repr> {
        match repr {
            Repr::Array(_, element) => self.leaf_at(element, offset.checked_rem(self.size(element))?),
            _ if offset >= self.size(repr) => None,
            Repr::Struct { packed, fields } => {
                let field = self.place(*packed, fields).into_iter().rfind(|field| field.offset <= offset)?;
                self.leaf_at(&field.repr, offset - field.offset)
            }
            leaf => (offset == 0).then(|| leaf.clone()),
        }
    }

    pub fn size(&self, repr: &Repr) -> u64 {
        let unpadded = match repr {
            Repr::Int(bits) => u64::from(*bits).div_ceil(8),
            Repr::Float(format) => format.bytes(),
            Repr::Pointer => self.model.pointer,
            Repr::Vector(count, element) | Repr::Array(count, element) => count * self.size(element),
            Repr::Struct { packed, fields } => fields.iter().fold(0, |end: u64, field| {
                end.next_multiple_of(if *packed { 1 } else { self.align(field) }) + self.size(field)
            }),
        };
        unpadded.next_multiple_of(self.align(repr))
    }

    fn align(&self, repr: &Repr) -> u64 {
        let of = |scalar| self.model.measure(scalar).map_or(self.model.scalar_align, |(_, align)| align);
        match repr {
            Repr::Int(bits @ 65..) => u64::from(bits.next_power_of_two() / 8).min(self.wide_int_align),
            Repr::Int(bits) => of(Scalar::Int { bits: bits.next_power_of_two().max(8), signed: true }),
            Repr::Float(format) => of(Scalar::Float(*format)),
            Repr::Pointer => of(Scalar::Pointer),
            Repr::Vector(lanes, lane) => (lanes * self.size(lane)).next_power_of_two(),
            Repr::Array(_, element) => self.align(element),
            Repr::Struct { packed: true, .. } => 1,
            Repr::Struct { fields, .. } => fields.iter().map(|field| self.align(field)).max().unwrap_or(1),
        }
    }

    fn memory(&self, ty: &Layout) -> Repr {
        match &ty.kind {
            Kind::Scalar(Scalar::Bool | Scalar::BitInt { .. }) => {
                Some(Repr::bytes(ty.size)).filter(|int| self.size(int) == ty.size).unwrap_or_else(|| filler(ty.size))
            }
            Kind::Scalar(_) | Kind::Vector(..) => Repr::of(ty),
            Kind::Complex(part) => Repr::structure(vec![Repr::of(part); 2]),
            Kind::Array(length, element) => Repr::array(length.unwrap_or(0), self.memory(element)),
            Kind::Record(record) if record.union => self.padded(self.union_storage(ty, record), ty.size, ty.size),
            Kind::Record(record) => self.padded(self.struct_storage(ty, record), ty.size, record.base_size),
        }
    }

    /// A base is kept without the tail padding that it lends.
    fn member(&self, member: &Member) -> Repr {
        match member.ty.record().filter(|_| member.role == Role::Base) {
            Some(base) => self.padded(self.struct_storage(&member.ty, base), base.base_size, base.base_size),
            None => self.memory(&member.ty),
        }
    }

    /// A union is kept as its most aligned member, and among those the largest.
    fn union_storage(&self, ty: &Layout, record: &RecordLayout) -> Vec<Piece> {
        let storage = |member: &Member| match member.width {
            Some(_) => Repr::bytes(member.end()),
            None => self.memory(&member.ty),
        };
        let candidates = record.members.iter().filter(|member| member.width != Some(0)).map(storage);
        let best = candidates.rev().max_by_key(|repr| (self.align(repr), self.size(repr)));
        let fitting = best.map(|repr| if self.size(&repr) > ty.size { filler(ty.size) } else { repr });
        fitting.map(|repr| Piece::new(0, repr)).into_iter().collect()
    }

    fn struct_storage(&self, ty: &Layout, record: &RecordLayout) -> Vec<Piece> {
        let mut storage = Vec::new();
        let mut rest = record.members.as_slice();
        while let [member, ..] = rest {
            let mut taken = 1;
            if member.width.is_some_and(|width| width != 0) {
                let (unit, count) = self.bit_field_unit(ty, rest);
                storage.push(Piece::new(member.offset(), unit));
                taken = count;
            } else if takes_room(member) {
                storage.push(Piece::new(member.offset(), self.member(member)));
            }
            rest = &rest[taken..];
        }
        storage.sort_by_key(|piece| piece.offset);
        storage
    }

    /// The storage for the bit-fields at the start of `members`, and how many of them share it.
    /// It grows while it fits a register, is aligned, and overlaps no other field.
    fn bit_field_unit(&self, record: &Layout, members: &[Member]) -> (Repr, usize) {
        let start = members[0].offset();
        let run = members.iter().take_while(|member| member.width.is_some_and(|width| width != 0)).count();
        if self.model.bit_fields == BitFields::Units {
            let size = members[0].ty.size;
            let count = members[..run].iter().take_while(|member| member.offset() < start + size).count();
            return (Repr::bytes(size), count);
        }
        let ends_a_byte = |&count: &usize| count == run || members[count].bit_offset.is_multiple_of(8);
        let record_end = record.record().map_or(record.size, |record| record.base_size);
        let first = (1..run).find(ends_a_byte).unwrap_or(run);
        let mut best = (filler(members[first - 1].end().saturating_sub(start)), first);
        for count in (first..=run).filter(ends_a_byte) {
            let bytes = members[count - 1].end().saturating_sub(start).max(1);
            let (size, align) = (self.size(&Repr::bytes(bytes)), self.align(&Repr::bytes(bytes)));
            if count > first && bytes > self.unaligned_units.unwrap_or(self.model.pointer) {
                break;
            }
            if self.unaligned_units.is_none() && (align > record.align || !start.is_multiple_of(align)) {
                return if count == first && size == bytes { (Repr::bytes(bytes), count) } else { best };
            }
            let limit = members[count..].iter().find(|member| takes_room(member)).map_or(record_end, Member::offset);
            if start + size <= limit {
                best = (Repr::bytes(size), count);
            }
        }
        best
    }

    /// A struct of `size` bytes with each piece at its offset. It is packed if it would have to be at `base_size`.
    fn padded(&self, storage: Vec<Piece>, size: u64, base_size: u64) -> Repr {
        let overlaps = storage.windows(2).any(|pair| pair[0].offset + self.size(&pair[0].repr) > pair[1].offset);
        if overlaps {
            return Repr::structure(vec![filler(size)]);
        }
        let align = storage.iter().map(|piece| self.align(&piece.repr)).max().unwrap_or(1);
        let packed = !size.is_multiple_of(align)
            || !base_size.is_multiple_of(align)
            || storage.iter().any(|p| p.offset % self.align(&p.repr) != 0);
        let gap = |from: u64, to: u64, align: u64| {
            (from.next_multiple_of(if packed { 1 } else { align }) < to).then(|| filler(to - from))
        };
        let mut fields = Vec::new();
        let mut end = 0;
        for Piece { offset, repr } in storage {
            fields.extend(gap(end, offset, self.align(&repr)));
            end = offset + self.size(&repr);
            fields.push(repr);
        }
        // clang judges the tail by an integer as wide as the alignment, which can be less aligned than that.
        fields.extend(gap(end, size, self.align(&Repr::bytes(align))));
        Repr::Struct { packed, fields }
    }
}

fn filler(bytes: u64) -> Repr {
    if bytes == 1 { Repr::Int(8) } else { Repr::array(bytes, Repr::Int(8)) }
}

fn takes_room(member: &Member) -> bool {
    let hollow = member.ty.record().is_some_and(|record| !record.members.iter().any(takes_room));
    member.width != Some(0) && !hollow && !(member.role == Role::Base && member.ty.size == 0)
}

impl Layout {
    /// Every scalar and vector inside it as a piece of its own; of a union, those of its largest member.
    pub(crate) fn expanded(&self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.expand_into(0, &mut pieces);
        pieces
    }

    fn expand_into(&self, start: u64, pieces: &mut Vec<Piece>) {
        match &self.kind {
            _ if self.size == 0 => {}
            Kind::Scalar(_) | Kind::Vector(..) => pieces.push(Piece::new(start, Repr::of(self))),
            Kind::Complex(element) | Kind::Array(_, element) => {
                (0..self.size / element.size).for_each(|i| element.expand_into(start + i * element.size, pieces));
            }
            Kind::Record(record) => {
                expanded_members(record)
                    .iter()
                    .for_each(|member| member.ty.expand_into(start + member.offset(), pieces));
            }
        }
    }

    /// How many pieces `expanded` would make.
    pub(crate) fn expanded_count(&self) -> u64 {
        match &self.kind {
            _ if self.size == 0 => 0,
            Kind::Scalar(_) | Kind::Vector(..) => 1,
            Kind::Complex(element) | Kind::Array(_, element) => self.size / element.size * element.expanded_count(),
            Kind::Record(record) => expanded_members(record).iter().map(|member| member.ty.expanded_count()).sum(),
        }
    }
}

fn expanded_members(record: &RecordLayout) -> Vec<&Member> {
    let members = record.members.iter().filter(|member| member.width != Some(0));
    let largest = members.clone().rev().max_by_key(|member| member.ty.size);
    if record.union { largest.into_iter().collect() } else { members.collect() }
}
