//! C types, independent of any target. They print in the syntax that `parse` reads.

use std::fmt;

use crate::{Enum, Prototype, Qualifiers, Tag};

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Float {
    /// IEEE binary16: `f16`.
    Half,
    /// The upper half of a binary32: `bf16`.
    BFloat,
    /// IEEE binary32: `f32`.
    Single,
    /// IEEE binary64: `f64`.
    Double,
    /// The x87's 80-bit format: `f80`.
    X87,
    /// IEEE binary128: `f128`.
    Quad,
    /// PowerPC's pair of doubles: `ppcf128`.
    DoubleDouble,
}

impl Float {
    pub(crate) const ALL: [Self; 7] =
        [Self::Half, Self::BFloat, Self::Single, Self::Double, Self::X87, Self::Quad, Self::DoubleDouble];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Half => "f16",
            Self::BFloat => "bf16",
            Self::Single => "f32",
            Self::Double => "f64",
            Self::X87 => "f80",
            Self::Quad => "f128",
            Self::DoubleDouble => "ppcf128",
        }
    }

    pub(crate) fn llvm_name(self) -> &'static str {
        match self {
            Self::Half => "half",
            Self::BFloat => "bfloat",
            Self::Single => "float",
            Self::Double => "double",
            Self::X87 => "x86_fp80",
            Self::Quad => "fp128",
            Self::DoubleDouble => "ppc_fp128",
        }
    }

    /// The bytes that hold the value, without padding.
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Half | Self::BFloat => 2,
            Self::Single => 4,
            Self::Double => 8,
            Self::X87 => 10,
            Self::Quad | Self::DoubleDouble => 16,
        }
    }
}

/// A C type with no parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `_Bool`.
    Bool,
    /// A pointer.
    Pointer,
    /// A standard integer or an enum.
    Int {
        /// 8, 16, 32, 64 or 128.
        bits: u32,
        /// Whether it is signed.
        signed: bool,
    },
    /// `_BitInt(bits)`.
    BitInt {
        /// The width.
        bits: u32,
        /// Whether it is signed.
        signed: bool,
    },
    /// A floating-point number.
    Float(Float),
}

/// A C type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A scalar.
    Scalar(Scalar),
    /// `_Complex`.
    Complex(Scalar),
    /// A GNU vector with this many lanes.
    Vector(u64, Scalar),
    /// An array, or without a length a flexible array member. By itself it stands for a struct that holds it.
    Array(Option<u64>, Box<Type>),
    /// A struct, union or class.
    Record(Record),
    /// A scalar that C spells with `long`, where another type of C has the same format.
    Long(Scalar),
    /// An enumeration.
    Enum(Enum),
    /// A pointer whose pointee is known.
    Pointer(Box<Type>),
    /// A type with qualifiers.
    Qualified(Qualifiers, Box<Type>),
    /// `void`. It has no size, so it is a pointee or a function's result.
    Void,
    /// A function. It has no size.
    Function(Box<Prototype>),
    /// The record or enum with this tag elsewhere in the declaration, or else an incomplete one. It has no size.
    Tagged(Tag, String),
}

/// A struct, union or class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Record {
    /// The members overlap.
    pub union: bool,
    /// `__attribute__((packed))`.
    pub packed: bool,
    /// `#pragma pack(N)`.
    pub pack: Option<u64>,
    /// `__attribute__((aligned(N)))` on the record itself.
    pub align: Option<u64>,
    /// A C++ class. A record with a base or with a C++ member is one without this flag.
    pub cxx: bool,
    /// A C++ class that may not be copied as bytes. So is any record that contains one.
    pub nontrivial: bool,
    /// The bases, then the members, in order.
    pub fields: Vec<Field>,
    /// Its tag.
    pub tag: Option<String>,
}

impl Record {
    /// A plain C struct.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { fields, ..Self::default() }
    }
}

/// What a field is to its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// A named member.
    Member,
    /// A non-virtual base class.
    Base,
    /// An unnamed bit-field.
    Pad,
}

/// One part of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// Its type.
    pub ty: Type,
    /// Member, base or unnamed bit-field.
    pub role: Role,
    /// `alignas(N)` on the field.
    pub align: Option<u64>,
    /// The width of a bit-field.
    pub width: Option<u32>,
    /// Where it starts, in the target's order of allocation. Bit-fields need one; others default to C's layout.
    pub bit_offset: Option<u64>,
    /// Its name.
    pub name: Option<String>,
}

impl Field {
    /// An ordinary member.
    pub fn new(ty: Type) -> Self {
        Self { ty, role: Role::Member, align: None, width: None, bit_offset: None, name: None }
    }
}

/// What a front end can say about one parameter or result.
///
/// ```text
/// top    = type | "fchar" ["pair"] | "valist"
/// type   = scalar | "complex" scalar | "<" N "x" scalar ">" | "[" [N] "]" type | record | declared
/// scalar = bool | ptr | iN | uN | bitint(N) | ubitint(N) | f16 | bf16 | f32 | f64 | f80 | f128 | ppcf128
/// record = { union | packed | pack(N) | align(N) | cxx | nontrivial | tag } "{" [ field { "," field } ] "}"
/// field  = [ NAME ":" ] [ base | pad ] [ alignas(N) ] type [ ":" width ] [ "@" byte [ "." bit ] ]
/// ```
///
/// Names, tags and the following do not change how a value travels. [`Type::xcore_type_string`] needs them.
///
/// ```text
/// declared = ( const | restrict | volatile ) type | "long" scalar | "*" type | "void" | tag | enum(NAME)
///          | ( enum | enum(NAME) ) scalar "{" [ NAME "=" N { "," NAME "=" N } ] "}"
///          | "fn" type "(" ( "?" | [ type { "," type } ] [ "," "..." ] ) ")"
/// tag      = struct(NAME) | union(NAME)
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Description {
    /// A value of a C type.
    Value(Type),
    /// A Fortran character or character procedure: a pointer, and a length behind all other arguments.
    Character,
    /// A Fortran character whose length directly follows its pointer.
    CharacterPair,
    /// A `va_list`; see [`Target::va_list`](crate::Target::va_list).
    VaList,
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool => f.write_str("bool"),
            Self::Pointer => f.write_str("ptr"),
            Self::Int { bits, signed: true } => write!(f, "i{bits}"),
            Self::Int { bits, signed: false } => write!(f, "u{bits}"),
            Self::BitInt { bits, signed: true } => write!(f, "bitint({bits})"),
            Self::BitInt { bits, signed: false } => write!(f, "ubitint({bits})"),
            Self::Float(format) => f.write_str(format.name()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Complex(part) => write!(f, "complex {part}"),
            Self::Vector(lanes, lane) => write!(f, "<{lanes} x {lane}>"),
            Self::Array(Some(length), element) => write!(f, "[{length}]{element}"),
            Self::Array(None, element) => write!(f, "[]{element}"),
            Self::Record(record) => record.fmt(f),
            Self::Long(scalar) => write!(f, "long {scalar}"),
            Self::Enum(enumeration) => enumeration.fmt(f),
            Self::Pointer(pointee) => write!(f, "*{pointee}"),
            Self::Qualified(qualifiers, ty) => write!(f, "{qualifiers}{ty}"),
            Self::Void => f.write_str("void"),
            Self::Function(prototype) => prototype.fmt(f),
            Self::Tagged(kind, tag) => write!(f, "{}({tag})", kind.keyword()),
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyword = if self.union { Tag::Union } else { Tag::Struct }.keyword();
        let qualifiers = [
            self.tag.as_ref().map(|tag| format!("{keyword}({tag})")).or(self.union.then(|| keyword.to_owned())),
            self.packed.then(|| "packed".to_owned()),
            self.pack.map(|bytes| format!("pack({bytes})")),
            self.align.map(|bytes| format!("align({bytes})")),
            self.cxx.then(|| "cxx".to_owned()),
            self.nontrivial.then(|| "nontrivial".to_owned()),
        ];
        let qualifiers: Vec<_> = qualifiers.into_iter().flatten().collect();
        let fields: Vec<_> = self.fields.iter().map(Field::to_string).collect();
        write!(f, "{}{{{}}}", qualifiers.join(" "), fields.join(","))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{name}:")?;
        }
        f.write_str(match self.role {
            Role::Member => "",
            Role::Base => "base ",
            Role::Pad => "pad ",
        })?;
        if let Some(bytes) = self.align {
            write!(f, "alignas({bytes}) ")?;
        }
        self.ty.fmt(f)?;
        if let Some(width) = self.width {
            write!(f, ":{width}")?;
        }
        match self.bit_offset.map(|bits| (bits / 8, bits % 8)) {
            None => Ok(()),
            Some((byte, 0)) => write!(f, "@{byte}"),
            Some((byte, bit)) => write!(f, "@{byte}.{bit}"),
        }
    }
}
