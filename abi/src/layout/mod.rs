//! A C type with a target's sizes, alignments and offsets filled in.

mod record;
mod shape;
mod spelling;

use std::ops::Range;

pub(crate) use shape::{Emptiness, Homogeneous, HomogeneousRules};
pub(crate) use spelling::Speller;

use crate::error::{Result, unsupported};
use crate::model::Model;
use crate::{Field, Float, MAX_NESTING, MAX_SIZE, Record, Repr, Role, Scalar, Type};

/// Where the bytes of a [`Type`] lie on one target.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) size: u64,
    pub(crate) align: u64,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Scalar(Scalar),
    Complex(Box<Layout>),
    Vector(u64, Box<Layout>),
    Array(Option<u64>, Box<Layout>),
    Record(RecordLayout),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RecordLayout {
    pub union: bool,
    pub cxx: bool,
    pub nontrivial: bool,
    pub packed: bool,
    /// An alignment is written on the record itself.
    pub aligned: bool,
    /// It or a member has a base or is non-trivial, so it is not plain old data by C++03's rule.
    pub classy: bool,
    /// It or a member has data both of its own and in a base, so it is none by C++11's rule either.
    pub layered: bool,
    /// It has a flexible array member, or a member that has one.
    pub flexible: bool,
    /// The alignment that the members give it, without any written on the record itself.
    pub member_align: u64,
    /// The largest alignment written on it or anywhere inside it.
    pub written_align: u64,
    /// What its size is rounded to: more than its alignment under AIX's "power" rule.
    pub preferred_align: u64,
    /// Where a class derived from it may place its next member.
    pub base_size: u64,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub ty: Layout,
    pub role: Role,
    pub bit_offset: u64,
    pub width: Option<u32>,
}

impl Member {
    pub fn offset(&self) -> u64 {
        self.bit_offset / 8
    }

    /// The byte after the last that it touches.
    pub fn end(&self) -> u64 {
        (self.bit_offset + self.width.map_or(self.ty.size * 8, u64::from)).div_ceil(8)
    }

    /// The bit after its last bit of data, if it has any.
    fn data_end(&self) -> Option<u64> {
        let bits = self.width.map(u64::from).or_else(|| self.ty.data_end());
        bits.filter(|_| self.role != Role::Pad).map(|bits| self.bit_offset + bits)
    }
}

impl Layout {
    /// Lays out the type of an argument or a result.
    pub(crate) fn of_value(ty: &Type, model: &Model) -> Result<Self> {
        match ty.unqualified() {
            Type::Array(..) => record::lay_out(&Record::new(vec![Field::new(ty.clone())]), model, 0),
            _ => Self::of(ty, model, 0),
        }
    }

    pub(crate) fn pointer(model: &Model) -> Self {
        Self { size: model.pointer, align: model.pointer.min(model.word_align), kind: Kind::Scalar(Scalar::Pointer) }
    }

    fn of(ty: &Type, model: &Model, depth: usize) -> Result<Self> {
        match ty.unqualified() {
            Type::Array(..) | Type::Record(_) if depth == MAX_NESTING => {
                unsupported(format!("types nest more than {MAX_NESTING} deep"))
            }
            Type::Scalar(scalar) => Self::of_scalar(*scalar, model),
            Type::Complex(part) => {
                let part = Self::of_number(*part, model)?;
                Self::checked(part.size * 2, part.align, Kind::Complex(Box::new(part)))
            }
            Type::Vector(0, _) => unsupported("a vector needs at least one lane"),
            Type::Vector(lanes, lane) => {
                let lane = Self::of_number(*lane, model)?;
                let size = lane.size.saturating_mul(*lanes).checked_next_power_of_two().unwrap_or(u64::MAX);
                Self::checked(size, size.min(model.max_vector_align), Kind::Vector(*lanes, Box::new(lane)))
            }
            Type::Array(_, element) if matches!(element.unqualified(), Type::Array(None, _)) => {
                unsupported("the elements of an array need a length")
            }
            Type::Array(length, element) => {
                let element = Self::of(element, model, depth + 1)?;
                let size = element.size.saturating_mul(length.unwrap_or(0));
                Self::checked(size, element.align, Kind::Array(*length, Box::new(element)))
            }
            Type::Record(record) => record::lay_out(record, model, depth + 1),
            Type::Long(_) | Type::Enum(_) | Type::Pointer(_) | Type::Qualified(..) => {
                Self::of(&ty.underlying(), model, depth)
            }
            Type::Void => unsupported("void has no size"),
            Type::Function(_) => unsupported("a function has no size; a pointer to one is written *fn"),
            Type::Tagged(..) => unsupported(format!("{ty} needs its members here; only a pointee can be just a tag")),
        }
    }

    fn of_scalar(scalar: Scalar, model: &Model) -> Result<Self> {
        let (size, align) = model.measure(scalar)?;
        Ok(Self { size, align, kind: Kind::Scalar(scalar) })
    }

    fn of_number(scalar: Scalar, model: &Model) -> Result<Self> {
        match scalar {
            Scalar::Int { .. } | Scalar::Float(_) => Self::of_scalar(scalar, model),
            _ => unsupported(format!("vectors and complex numbers cannot be made of {scalar}")),
        }
    }

    fn checked(size: u64, align: u64, kind: Kind) -> Result<Self> {
        if size > MAX_SIZE {
            return unsupported(format!("the type is larger than {MAX_SIZE} bytes"));
        }
        Ok(Self { size, align, kind })
    }

    /// C's `sizeof`.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// C's `_Alignof`.
    pub fn align(&self) -> u64 {
        self.align
    }

    /// The offset in bytes of each field of a record, bases and bit-fields included.
    pub fn field_offsets(&self) -> Vec<u64> {
        self.record().into_iter().flat_map(|record| &record.members).map(Member::offset).collect()
    }

    /// The LLVM type of a scalar or a vector.
    pub fn plain_repr(&self) -> Option<Repr> {
        (!self.is_aggregate()).then(|| Repr::of(self))
    }

    /// Whether C++ forbids copying it as bytes.
    pub fn is_nontrivial(&self) -> bool {
        self.record().is_some_and(|record| record.nontrivial)
    }

    /// The bytes of each scalar, vector and named bit-field inside it, in the order of declaration.
    /// Ranges overlap in unions and between bit-fields; a byte in none of them is padding.
    pub fn data(&self) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        self.collect_data(0, &mut ranges);
        ranges
    }

    fn data_end(&self) -> Option<u64> {
        match &self.kind {
            _ if self.size == 0 => None,
            Kind::Array(_, element) => Some(8 * (self.size - element.size) + element.data_end()?),
            Kind::Record(record) => record.members.iter().filter_map(Member::data_end).max(),
            _ => Some(8 * self.size),
        }
    }

    fn collect_data(&self, start: u64, ranges: &mut Vec<Range<u64>>) {
        match &self.kind {
            _ if self.size == 0 => {}
            Kind::Scalar(_) => ranges.push(start..start + self.float().map_or(self.size, Float::bytes)),
            Kind::Vector(lanes, lane) => ranges.push(start..start + lanes * lane.size),
            Kind::Complex(element) | Kind::Array(_, element) => {
                (0..self.size / element.size).for_each(|i| element.collect_data(start + i * element.size, ranges));
            }
            Kind::Record(record) => {
                for member in record.members.iter().filter(|member| member.role != Role::Pad) {
                    match member.width {
                        Some(_) => ranges.push(start + member.offset()..start + member.end()),
                        None => member.ty.collect_data(start + member.offset(), ranges),
                    }
                }
            }
        }
    }
}
