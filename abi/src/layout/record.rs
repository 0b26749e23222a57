//! Places the fields of a record.

use super::{Kind, Layout, Member, RecordLayout};
use crate::error::{Result, unsupported};
use crate::model::{BitFields, Model};
use crate::{Field, Float, MAX_SIZE, Record, Role, Scalar};

pub(super) fn lay_out(record: &Record, model: &Model, depth: usize) -> Result<Layout> {
    check_alignment(record.pack)?;
    check_alignment(record.align)?;
    let out = RecordLayout {
        union: record.union,
        cxx: record.cxx || record.nontrivial,
        nontrivial: record.nontrivial,
        packed: record.packed,
        aligned: record.align.is_some(),
        classy: record.nontrivial,
        member_align: 1,
        written_align: record.align.unwrap_or(0),
        preferred_align: 1,
        ..RecordLayout::default()
    };
    let mut builder = Builder { record, model, out, end: 0, data_end: 0, unit: None };
    for (index, field) in record.fields.iter().enumerate() {
        let added = Layout::of(&field.ty, model, depth).and_then(|ty| builder.add(field, ty));
        added.map_err(|cause| cause.in_field(index))?;
    }
    builder.finish()
}

fn check_alignment(align: Option<u64>) -> Result<()> {
    match align {
        Some(bytes) if !bytes.is_power_of_two() || bytes > MAX_SIZE => {
            unsupported(format!("an alignment is a power of two up to {MAX_SIZE}, and {bytes} is not"))
        }
        _ => Ok(()),
    }
}

/// The alignment that no packing takes from a field under MSVC: whatever is written on it or inside it.
fn required_align(field: &Field, ty: &Layout) -> u64 {
    let is_aligned_record =
        field.role != Role::Base && ty.innermost_element().record().is_some_and(|record| record.aligned);
    field.align.unwrap_or(0).max(if is_aligned_record { ty.align } else { ty.written_align() })
}

struct Builder<'a> {
    record: &'a Record,
    model: &'a Model,
    out: RecordLayout,
    /// The first byte that no field uses.
    end: u64,
    /// The first bit after all data so far. A later field may start in the padding between the two.
    data_end: u64,
    /// Under Microsoft's rules, the size of the object that the last field, a bit-field, is part of.
    unit: Option<u64>,
}

impl Builder<'_> {
    fn add(&mut self, field: &Field, ty: Layout) -> Result<()> {
        if field.width == Some(0) && field.role == Role::Member {
            // C gives such a bit-field no name.
            return self.add(&Field { role: Role::Pad, ..field.clone() }, ty);
        }
        self.check(field, &ty)?;
        self.inherit(field, &ty);
        let (bit_offset, align) = match (field.width, field.bit_offset) {
            (None, _) => self.place(field, &ty)?,
            (Some(width), Some(bit_offset)) => (bit_offset, self.place_bits(field, &ty, bit_offset, width)),
            (Some(_), None) => return unsupported("a bit-field needs its offset"),
        };
        self.out.member_align = self.out.member_align.max(align);
        let member = Member { ty, role: field.role, bit_offset, width: field.width };
        if let Some(data_end) = member.data_end().filter(|_| !self.record.union) {
            if bit_offset < self.data_end {
                return unsupported("it starts before the end of an earlier field");
            }
            self.data_end = data_end;
        }
        self.out.members.push(member);
        Ok(())
    }

    fn check(&self, field: &Field, ty: &Layout) -> Result<()> {
        check_alignment(field.align)?;
        let previous = self.out.members.last();
        let most_bits = match ty.scalar() {
            Some(Scalar::Bool) => 1,
            Some(Scalar::Int { bits, .. } | Scalar::BitInt { bits, .. }) => bits,
            _ => 0,
        };
        let after_flexible = previous.is_some_and(|member| matches!(member.ty.kind, Kind::Array(None, _)));
        let problem = match (field.role, field.width) {
            _ if field.bit_offset.is_some_and(|bits| bits / 8 > MAX_SIZE) => "the offset is too large",
            _ if self.record.union && field.bit_offset.is_some_and(|bits| bits != 0) => {
                "the members of a union start at 0"
            }
            _ if after_flexible && !self.record.union => "nothing can follow a flexible array member",
            (Role::Base, _) if ty.record().is_none_or(|base| base.union) => "a base must be a struct",
            (Role::Base, _) if self.record.union => "a union has no bases",
            (Role::Base, _) if previous.is_some_and(|member| member.role != Role::Base) => "bases come first",
            (Role::Pad, None) => "'pad' is an unnamed bit-field and needs a width",
            (_, Some(_)) if most_bits == 0 => "a bit-field must be an integer",
            (_, Some(width)) if width > most_bits => "the bit-field is wider than its type",
            _ => return Ok(()),
        };
        unsupported(problem)
    }

    fn inherit(&mut self, field: &Field, ty: &Layout) {
        let out = &mut self.out;
        out.cxx |= field.role == Role::Base;
        out.flexible |= matches!(ty.kind, Kind::Array(None, _)) || ty.is_flexible();
        out.classy |= field.role == Role::Base;
        out.layered |= out.members.last().is_some_and(|member| member.role == Role::Base && !member.is_empty_base());
        out.written_align = out.written_align.max(required_align(field, ty));
        if let Some(inner) = ty.innermost_element().record() {
            out.cxx |= inner.cxx;
            out.nontrivial |= inner.nontrivial;
            out.classy |= inner.classy;
            out.layered |= inner.layered;
        }
    }

    /// The alignment of a field whose type asks for `natural`, after packing and `alignas`.
    fn field_align(&self, field: &Field, ty: &Layout, natural: u64) -> u64 {
        let packs = match (field.role, ty.record()) {
            (Role::Base, _) => self.model.packs_bases,
            (_, Some(class)) => !class.classy || class.packed || self.model.packs_classes,
            (_, None) => true,
        };
        let packed = self.record.packed && packs;
        let unwritten = if packed { 1 } else { natural };
        let written = field.align.unwrap_or(1);
        if self.model.microsoft {
            unwritten.min(self.microsoft_pack()).max(required_align(field, ty))
        } else {
            unwritten.max(written).min(self.record.pack.unwrap_or(u64::MAX))
        }
    }

    /// MSVC ignores a `pack` beyond the size of a pointer.
    fn microsoft_pack(&self) -> u64 {
        let pack = self.record.pack.filter(|&pack| pack <= self.model.pointer);
        if self.record.packed { 1 } else { pack.unwrap_or(u64::MAX) }
    }

    fn place(&mut self, field: &Field, ty: &Layout) -> Result<(u64, u64)> {
        let align = self.field_align(field, ty, ty.align);
        let size = match (field.role, ty.record()) {
            (Role::Base, Some(base)) => base.base_size,
            _ => ty.size,
        };
        let takes_no_room = field.role == Role::Base && size == 0;
        let offset = match field.bit_offset {
            Some(bits) if bits % 8 != 0 => return unsupported("only a bit-field can start inside a byte"),
            Some(bits) => bits / 8,
            None if self.record.union || takes_no_room => 0,
            None => self.end.next_multiple_of(align),
        };
        let leads = self.record.union || self.out.members.iter().all(Member::is_empty_base);
        if leads {
            let preferred = self.field_align(field, ty, self.preferred_align(ty));
            self.out.preferred_align = self.out.preferred_align.max(preferred);
        }
        self.end = self.end.max(offset + size);
        self.unit = None;
        Ok((offset * 8, align))
    }

    fn preferred_align(&self, ty: &Layout) -> u64 {
        match &ty.kind {
            Kind::Scalar(Scalar::Float(Float::Double)) => self.model.scalar_align,
            Kind::Complex(element) | Kind::Array(_, element) => self.preferred_align(element),
            Kind::Record(record) => record.preferred_align,
            Kind::Scalar(_) | Kind::Vector(..) => ty.align,
        }
    }

    /// Accounts for a bit-field, and returns the alignment that it gives the record.
    fn place_bits(&mut self, field: &Field, ty: &Layout, bit_offset: u64, width: u32) -> u64 {
        let end = (bit_offset + u64::from(width)).div_ceil(8);
        let natural = match self.model.bit_fields {
            BitFields::Units => return self.place_in_unit(field, ty, bit_offset / 8..end, width),
            BitFields::NamedAlign if field.role == Role::Pad || width == 0 => 1,
            BitFields::NamedAlign | BitFields::AllAlign => ty.align,
            BitFields::ZeroWidthAligns(least) if width == 0 => ty.align.max(least),
            BitFields::LaterZeroWidthAligns if width == 0 && (bit_offset > 0 || self.record.union) => ty.align.max(4),
            BitFields::ZeroWidthAligns(_) | BitFields::LaterZeroWidthAligns => 1,
            BitFields::Word if width <= 32 && self.model.pointer == 4 => 4,
            BitFields::Word => ty.align.max(4),
        };
        self.end = self.end.max(end);
        match self.record.pack {
            _ if width == 0 && self.model.bit_fields != BitFields::Word => natural,
            Some(pack) => natural.max(field.align.unwrap_or(1)).min(pack),
            None => self.field_align(field, ty, natural),
        }
    }

    fn place_in_unit(&mut self, field: &Field, ty: &Layout, bytes: std::ops::Range<u64>, width: u32) -> u64 {
        let previous = std::mem::replace(&mut self.unit, (width != 0).then_some(ty.size));
        if self.record.union {
            let counts = width != 0 || (previous.is_some() && self.model.microsoft);
            self.end = self.end.max(if counts { ty.size } else { u64::from(!self.model.microsoft) });
            return 1;
        }
        if width == 0 {
            self.end = self.end.max(bytes.start);
            return match previous {
                None => 1,
                Some(_) if self.model.microsoft => self.field_align(field, ty, ty.align),
                Some(_) => ty.size,
            };
        }
        if previous != Some(ty.size) || bytes.end > self.end {
            self.end = self.end.max(bytes.start + ty.size);
        }
        if self.model.microsoft {
            self.field_align(field, ty, ty.align)
        } else if self.model.packs_units && self.record.packed {
            1
        } else {
            ty.size.min(self.record.pack.unwrap_or(u64::MAX))
        }
    }

    fn finish(mut self) -> Result<Layout> {
        let align = self.out.member_align.max(self.record.align.unwrap_or(1));
        self.out.preferred_align = self.out.preferred_align.max(align);
        let (size, base_size) =
            if self.model.microsoft { self.microsoft_sizes(align) } else { self.itanium_sizes(align) };
        let member_align = if self.model.microsoft { align } else { self.out.member_align };
        Layout::checked(size, align, Kind::Record(RecordLayout { base_size, member_align, ..self.out }))
    }

    /// The size of the record by itself, and as a base.
    fn itanium_sizes(&self, align: u64) -> (u64, u64) {
        let out = &self.out;
        let empty_class = out.members.iter().all(|member| member.is_empty_base() || member.width == Some(0));
        let size = if self.end == 0 && out.cxx && empty_class {
            align
        } else {
            self.end.next_multiple_of(out.preferred_align)
        };
        let lends_padding = if self.model.modern_pod { out.nontrivial || out.layered } else { out.classy };
        (size, if empty_class || lends_padding { self.end } else { size })
    }

    fn microsoft_sizes(&self, align: u64) -> (u64, u64) {
        let least = if self.out.cxx { 1 } else { 4 };
        let required = self.out.written_align.max(u64::from(self.model.pointer == 8));
        let size = match self.end {
            0 if required < least => least,
            0 => align,
            end => end.next_multiple_of(align),
        };
        (size, self.end.next_multiple_of(self.out.member_align.min(self.microsoft_pack())))
    }
}
