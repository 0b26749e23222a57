//! Finds the C type of a marked value, and checks that its LLVM type can hold it.

use lathe_abi::{Convention, Description, Field, Layout, Record, Repr, Scalar, Target, Type, VaList};

use super::{Lowered, Refusal, Shape, ShapeKind, refuse};

/// LLVM's backends crash on first-class aggregates of this size.
const LARGEST_VALUE: u64 = 64 * 1024 - 1;

/// How the front end holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As an SSA value.
    Value,
    /// Behind a `byval` or `sret` pointer with this alignment.
    Memory { align: u64 },
}

/// One parameter, argument or result as the front end wrote it.
#[derive(Clone, Debug)]
pub struct Marked {
    /// The type of the value, or of what the pointer points to in the memory form.
    pub shape: Shape,
    pub form: Form,
    /// The `"c-type"` attribute.
    pub description: Option<String>,
    /// It has `zeroext`.
    pub unsigned: bool,
}

/// What a marked value is in C.
pub(super) enum Meaning {
    /// A value of a C type, held in `form`.
    Object { ty: Type, layout: Layout, form: Form },
    /// A Fortran character, with the type of its length.
    Character { length: Type, adjacent: bool },
}

impl Marked {
    pub(super) fn meaning(&self, target: &Target, convention: Convention) -> Lowered<Meaning> {
        if self.form == Form::Value && self.shape.size > LARGEST_VALUE {
            return refuse(
                "a value of 64 KiB or more must be passed as `ptr byval(T)` or returned through `ptr sret(T)`",
            );
        }
        let Some(text) = &self.description else {
            let ty = implied_type(&self.shape, self.unsigned, target)?;
            return Ok(Meaning::Object { layout: target.layout(&ty)?, ty, form: self.form });
        };
        let meaning = text.parse().map_err(Refusal::new).and_then(|parsed| self.described(parsed, target, convention));
        meaning.map_err(|cause| cause.in_description(text))
    }

    /// Its type with all that the front end said of it, once `meaning` has accepted it. A character has none.
    pub(super) fn declared_type(&self, target: &Target) -> Lowered<Option<Type>> {
        let Some(text) = &self.description else { return implied_type(&self.shape, self.unsigned, target).map(Some) };
        Ok(match text.parse().map_err(Refusal::new)? {
            Description::Value(ty) => Some(ty),
            // Only XCore asks, and this is its `va_list`.
            Description::VaList => Some(Type::Pointer(Box::new(Type::Void))),
            _ => None,
        })
    }

    fn described(&self, description: Description, target: &Target, convention: Convention) -> Lowered<Meaning> {
        match description {
            Description::Value(ty) => self.object(ty.underlying().into_owned(), target),
            Description::Character => self.character(false),
            Description::CharacterPair => self.character(true),
            Description::VaList if !self.is_plain_pointer() => refuse("a va_list is passed as a `ptr` to the list"),
            Description::VaList => Ok(match target.va_list(convention)? {
                VaList::Array => {
                    let ty = Type::Scalar(Scalar::Pointer);
                    Meaning::Object { layout: target.layout(&ty)?, ty, form: Form::Value }
                }
                VaList::Value(ty) => behind_pointer(target.layout(&ty)?, ty),
            }),
            _ => refuse("this kind of description cannot be lowered"),
        }
    }

    fn is_plain_pointer(&self) -> bool {
        self.form == Form::Value && self.shape.kind == ShapeKind::Pointer
    }

    fn character(&self, adjacent: bool) -> Lowered<Meaning> {
        let parts: Vec<_> = self.shape.parts().into_iter().map(|(_, part)| &part.kind).collect();
        match (self.form, parts.as_slice()) {
            (Form::Value, [ShapeKind::Pointer, ShapeKind::Int(bits)]) => {
                Ok(Meaning::Character { length: Type::Scalar(Scalar::Int { bits: *bits, signed: true }), adjacent })
            }
            _ => refuse("a Fortran character is a value of type `{ptr, iN}`"),
        }
    }

    fn object(&self, ty: Type, target: &Target) -> Lowered<Meaning> {
        let layout = target.layout(&ty)?;
        match (&ty, self.form) {
            (_, Form::Value) if layout.is_nontrivial() && self.is_plain_pointer() => {
                return Ok(behind_pointer(layout, ty));
            }
            (_, Form::Value) if layout.is_nontrivial() => {
                return refuse("a non-trivial class is passed as a `ptr` to it and returned through `ptr sret(T)`");
            }
            (_, Form::Value) if let Some(repr) = required_repr(&ty) => {
                if !is_repr(&self.shape, &repr) {
                    return refuse(format!("this C type needs the LLVM type `{repr}`"));
                }
            }
            _ if self.shape.size != layout.size() => {
                return refuse(format!(
                    "the C type has {} bytes but the LLVM type has {}",
                    layout.size(),
                    self.shape.size
                ));
            }
            (_, Form::Value) => check_data_survives(&self.shape, &layout)?,
            (_, Form::Memory { .. }) => {}
        }
        Ok(Meaning::Object { ty, layout, form: self.form })
    }
}

fn behind_pointer(layout: Layout, ty: Type) -> Meaning {
    Meaning::Object { form: Form::Memory { align: layout.align() }, layout, ty }
}

/// The LLVM type of a C scalar or vector.
pub(super) fn plain_repr(ty: &Type) -> Option<Repr> {
    Some(match *ty {
        Type::Scalar(Scalar::Bool) => Repr::Int(1),
        Type::Scalar(Scalar::Pointer) => Repr::Pointer,
        Type::Scalar(Scalar::Int { bits, .. } | Scalar::BitInt { bits, .. }) => Repr::Int(bits),
        Type::Scalar(Scalar::Float(format)) => Repr::Float(format),
        Type::Vector(lanes, lane) => Repr::Vector(lanes, Box::new(plain_repr(&Type::Scalar(lane))?)),
        _ => return None,
    })
}

/// Whether a value of this shape is already of the type `repr`.
pub(super) fn is_repr(shape: &Shape, repr: &Repr) -> bool {
    match (&shape.kind, repr) {
        (ShapeKind::Int(a), Repr::Int(b)) => a == b,
        (ShapeKind::Float(a), Repr::Float(b)) => a == b,
        (ShapeKind::Pointer, Repr::Pointer) => true,
        (ShapeKind::Vector(m, a), Repr::Vector(n, b)) | (ShapeKind::Array(m, a), Repr::Array(n, b)) => {
            m == n && is_repr(a, b)
        }
        (ShapeKind::Struct { packed: p, fields: a }, Repr::Struct { packed: q, fields: b }) => {
            p == q && a.len() == b.len() && a.iter().zip(b).all(|((_, a), b)| is_repr(a, b))
        }
        _ => false,
    }
}

/// The one LLVM type that can hold a C type other than a record or an array.
fn required_repr(ty: &Type) -> Option<Repr> {
    match *ty {
        Type::Complex(part) => Some(Repr::Struct { packed: false, fields: vec![plain_repr(&Type::Scalar(part))?; 2] }),
        _ => plain_repr(ty),
    }
}

/// LLVM does not say where the bits of these lie in memory. A lone `i1` is stored as a byte.
fn ends_inside_a_byte(shape: &Shape) -> bool {
    match &shape.kind {
        ShapeKind::Int(bits) => *bits != 1 && bits % 8 != 0,
        ShapeKind::Vector(_, lane) => lane.is_bit(),
        _ => false,
    }
}

/// LLVM keeps neither the padding of a value nor the rest of the byte of an `i1`, so C must not need them.
fn check_data_survives(shape: &Shape, layout: &Layout) -> Lowered<()> {
    if shape.contains(ends_inside_a_byte) {
        return refuse("an integer inside a record must be a lone i1 or fill whole bytes; use the type that stores it");
    }
    let mut holders = vec![None; shape.size as usize];
    for (bytes, leaf) in shape.leaves(0) {
        holders[bytes.start as usize..bytes.end as usize].fill(Some(leaf));
    }
    for scalar in layout.data() {
        for byte in scalar.clone() {
            match holders[byte as usize] {
                None => return refuse(format!("byte {byte} holds data in C but is padding in the LLVM type")),
                Some(leaf) if leaf.is_bit() && scalar.end - scalar.start > 1 => {
                    return refuse(format!("byte {byte} is part of a wider value in C but an i1 in the LLVM type"));
                }
                Some(_) => {}
            }
        }
    }
    Ok(())
}

/// The C type that a value without a description stands for.
fn implied_type(shape: &Shape, unsigned: bool, target: &Target) -> Lowered<Type> {
    let ty = match &shape.kind {
        &ShapeKind::Int(bits) => return Ok(Type::Scalar(implied_integer(bits, unsigned))),
        ShapeKind::Float(format) => Type::Scalar(Scalar::Float(*format)),
        ShapeKind::Pointer => return Ok(Type::Scalar(Scalar::Pointer)),
        ShapeKind::Vector(lanes, lane) => match implied_type(lane, false, target)? {
            Type::Scalar(lane) => return Ok(Type::Vector(*lanes, lane)),
            _ => return refuse("the lanes of a vector must be scalars"),
        },
        ShapeKind::Array(length, element) => Type::Array(Some(*length), Box::new(implied_member(element, target)?)),
        ShapeKind::Struct { packed, fields } => {
            let fields = fields.iter().map(|(_, field)| implied_member(field, target).map(Field::new));
            let mut record = Record::new(fields.collect::<Lowered<_>>()?);
            record.packed = *packed;
            Type::Record(record)
        }
    };
    check_same_layout(shape, &ty, target).map(|()| ty)
}

fn implied_member(shape: &Shape, target: &Target) -> Lowered<Type> {
    match shape.kind {
        ShapeKind::Int(bits) if bits != 1 && !is_standard_width(bits) => {
            refuse(format!("C has no member type for i{bits}; describe the record with \"c-type\""))
        }
        // Only by itself does an array stand for a struct, whose size may differ from its own.
        ShapeKind::Array(length, ref element) => {
            Ok(Type::Array(Some(length), Box::new(implied_member(element, target)?)))
        }
        _ => implied_type(shape, false, target),
    }
}

fn is_standard_width(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32 | 64 | 128)
}

fn implied_integer(bits: u32, unsigned: bool) -> Scalar {
    match bits {
        1 => Scalar::Bool,
        _ if is_standard_width(bits) => Scalar::Int { bits, signed: !unsigned },
        _ => Scalar::BitInt { bits, signed: !unsigned },
    }
}

fn check_same_layout(shape: &Shape, ty: &Type, target: &Target) -> Lowered<()> {
    let layout = target.layout(ty)?;
    let same_offsets = match &shape.kind {
        ShapeKind::Struct { fields, .. } => fields.iter().map(|(offset, _)| *offset).eq(layout.field_offsets()),
        _ => true,
    };
    if shape.is_aggregate() && !(same_offsets && shape.size == layout.size()) {
        return refuse(format!("LLVM and C lay out {ty} differently on this target; describe it with \"c-type\""));
    }
    Ok(())
}
