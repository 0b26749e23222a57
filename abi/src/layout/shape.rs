//! The questions that several ABIs ask about a type.

use super::{Kind, Layout, Member, RecordLayout};
use crate::{Float, Role, Scalar};

/// Which members an ABI overlooks when it asks whether a record is empty. All overlook unnamed
/// bit-fields, empty bases and empty C structs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Emptiness {
    Strict,
    /// Also arrays of those, and arrays of length zero.
    Arrays,
    /// Also empty C++ classes, though each takes a byte.
    Classes,
}

/// What an ABI counts as a homogeneous aggregate.
pub(crate) struct HomogeneousRules<'a> {
    pub is_base: &'a dyn Fn(&Layout) -> bool,
    /// Bit-fields of width zero are overlooked in C too, not only in C++.
    pub skips_zero_width: bool,
}

/// A type that is `count` values of one floating-point or vector type, with no padding.
#[derive(Clone, Copy)]
pub(crate) struct Homogeneous<'a> {
    pub base: &'a Layout,
    pub count: u64,
}

impl Member {
    pub fn is_empty_base(&self) -> bool {
        self.role == Role::Base && self.ty.record().is_some_and(|base| base.base_size == 0)
    }

    pub fn is_empty(&self, rule: Emptiness) -> bool {
        match self.role {
            Role::Pad => true,
            Role::Base => self.ty.is_empty(rule.max(Emptiness::Arrays)),
            Role::Member => self.ty.is_empty_member(rule),
        }
    }
}

impl Layout {
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        if let Kind::Scalar(scalar) = self.kind { Some(scalar) } else { None }
    }

    pub(crate) fn float(&self) -> Option<Float> {
        if let Kind::Scalar(Scalar::Float(format)) = self.kind { Some(format) } else { None }
    }

    pub(crate) fn complex_part(&self) -> Option<&Self> {
        if let Kind::Complex(part) = &self.kind { Some(part) } else { None }
    }

    /// The lane count and lane type of a vector.
    pub(crate) fn vector(&self) -> Option<(u64, &Self)> {
        if let Kind::Vector(lanes, lane) = &self.kind { Some((*lanes, lane)) } else { None }
    }

    pub(crate) fn record(&self) -> Option<&RecordLayout> {
        if let Kind::Record(record) = &self.kind { Some(record) } else { None }
    }

    /// The members of a struct or class, but not of a union.
    pub(crate) fn struct_members(&self) -> Option<&[Member]> {
        self.record().filter(|record| !record.union).map(|record| record.members.as_slice())
    }

    /// The width and signedness of any kind of integer.
    pub(crate) fn integer(&self) -> Option<(u32, bool)> {
        match self.scalar()? {
            Scalar::Bool => Some((1, false)),
            Scalar::Int { bits, signed } | Scalar::BitInt { bits, signed } => Some((bits, signed)),
            Scalar::Pointer | Scalar::Float(_) => None,
        }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.scalar() == Some(Scalar::Pointer)
    }

    pub(crate) fn is_bit_int(&self) -> bool {
        self.is_bit_int_over(0)
    }

    pub(crate) fn is_bit_int_over(&self, limit: u32) -> bool {
        matches!(self.kind, Kind::Scalar(Scalar::BitInt { bits, .. }) if bits > limit)
    }

    pub(crate) fn is_complex(&self) -> bool {
        self.complex_part().is_some()
    }

    pub(crate) fn is_vector(&self) -> bool {
        self.vector().is_some()
    }

    /// Neither a scalar nor a vector.
    pub(crate) fn is_aggregate(&self) -> bool {
        !matches!(self.kind, Kind::Scalar(_) | Kind::Vector(..))
    }

    pub(crate) fn is_flexible(&self) -> bool {
        self.record().is_some_and(|record| record.flexible)
    }

    pub(crate) fn has_base(&self) -> bool {
        self.record().is_some_and(|record| record.members.iter().any(|member| member.role == Role::Base))
    }

    pub(crate) fn is_cxx(&self) -> bool {
        self.record().is_some_and(|record| record.cxx)
    }

    /// The alignment without any that is written on the record itself: Arm's "natural alignment".
    pub(crate) fn member_align(&self) -> u64 {
        self.record().map_or(self.align, |record| record.member_align)
    }

    pub(crate) fn written_align(&self) -> u64 {
        self.innermost_element().record().map_or(0, |record| record.written_align)
    }

    /// The type under any number of array dimensions.
    pub(crate) fn innermost_element(&self) -> &Self {
        if let Kind::Array(_, element) = &self.kind { element.innermost_element() } else { self }
    }

    /// Whether it is a 16-byte vector or has one as a member, outside any array. As in clang, so must every base.
    pub(crate) fn holds_simd_vector(&self) -> bool {
        match self.record() {
            Some(record) => {
                let (bases, own): (Vec<_>, Vec<_>) =
                    record.members.iter().partition(|member| member.role == Role::Base);
                let holds = |member: &Member| member.ty.holds_simd_vector();
                bases.into_iter().all(holds) && own.into_iter().any(holds)
            }
            None => self.is_vector() && self.size == 16,
        }
    }

    /// Whether it is a record with nothing in it.
    pub(crate) fn is_empty(&self, rule: Emptiness) -> bool {
        self.record().is_some_and(|record| !record.flexible && record.members.iter().all(|m| m.is_empty(rule)))
    }

    fn is_empty_member(&self, rule: Emptiness) -> bool {
        match &self.kind {
            Kind::Array(Some(length), element) if rule >= Emptiness::Arrays => {
                *length == 0 || element.is_empty_member(Emptiness::Arrays)
            }
            Kind::Record(record) => (!record.cxx || rule == Emptiness::Classes) && self.is_empty(rule),
            _ => false,
        }
    }

    /// The scalar or vector that a record wraps, if it holds nothing else, not even padding.
    pub(crate) fn sole_element(&self) -> Option<&Self> {
        let record = self.record().filter(|record| !record.flexible)?;
        let mut members = record.members.iter().filter(|member| !member.is_empty(Emptiness::Arrays));
        let (Some(member), None) = (members.next(), members.next()) else { return None };
        let mut ty = &member.ty;
        while let Kind::Array(Some(1), element) = &ty.kind {
            ty = element;
        }
        let element = if ty.is_aggregate() { ty.sole_element()? } else { ty };
        (element.size == self.size).then_some(element)
    }

    pub(crate) fn homogeneous(&self, rules: &HomogeneousRules) -> Option<Homogeneous<'_>> {
        let base = match &self.kind {
            Kind::Scalar(_) | Kind::Vector(..) => Some(self).filter(|ty| (rules.is_base)(ty))?,
            Kind::Array(None | Some(0), _) => return None,
            Kind::Complex(element) | Kind::Array(_, element) => element.homogeneous(rules)?.base,
            Kind::Record(record) => self.homogeneous_base(record, rules)?,
        };
        Some(Homogeneous { base, count: self.size / base.size })
    }

    fn homogeneous_base<'a>(&self, record: &'a RecordLayout, rules: &HomogeneousRules) -> Option<&'a Self> {
        let mut base: Option<&Self> = None;
        let mut filled = 0;
        for member in &record.members {
            let overlooked =
                member.ty.is_nothing_repeated() || ((rules.skips_zero_width || record.cxx) && member.width == Some(0));
            if overlooked {
                continue;
            }
            let found = member.ty.homogeneous(rules)?.base;
            let first = *base.get_or_insert(found);
            if (first.size, first.is_vector()) != (found.size, found.is_vector()) {
                return None;
            }
            filled = if record.union { member.ty.size.max(filled) } else { filled + member.ty.size };
        }
        base.filter(|_| filled == self.size && !record.flexible)
    }

    /// An empty record, or an array of at least one.
    fn is_nothing_repeated(&self) -> bool {
        match &self.kind {
            Kind::Array(Some(1..), element) => element.is_nothing_repeated(),
            _ => self.is_empty(Emptiness::Arrays),
        }
    }
}
