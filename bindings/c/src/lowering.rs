//! `lathe_abi::Lowering` as C structs.

use crate::Answer;
use crate::owned::{List, Text};
use abi::{Scalar, Signature, Target, Type};

/// The kinds of LLVM type.
#[repr(C)]
pub enum Kind {
    Int,
    /// `text` names the format.
    Float,
    Pointer,
    Vector,
    Array,
    Struct,
    PackedStruct,
}

/// An LLVM type.
#[repr(C)]
pub struct Repr {
    kind: Kind,
    /// In LLVM's syntax, such as `<2 x float>`.
    text: Text,
    /// The bits of an integer, the lanes of a vector or the length of an array.
    count: u64,
    /// The one element type of a vector or an array, or the fields of a struct.
    parts: List<Repr>,
}

/// Some bytes of a value, as if loaded from its memory. They may reach past its end, where they are undefined.
#[repr(C)]
pub struct Piece {
    offset: u64,
    repr: Repr,
}

/// How the bytes of a value reach the other side of a call.
#[repr(C)]
pub enum Mode {
    /// They don't: it is `void`, or takes no register and no stack.
    Ignore,
    /// As the scalar or vector that it is, which is its one piece.
    Direct,
    /// As one argument for each piece. Several pieces of a result are returned as one struct.
    Pieces,
    /// As a copy that the backend makes (`byval`).
    Stack,
    /// Through a pointer: to a copy that the callee may change, to a non-trivial object itself, or to memory for the
    /// result (`sret`).
    Reference,
    /// Through a pointer to memory that the callee must not change (`byref`).
    Borrowed,
}

/// The attribute of a narrow integer: none, `signext`, `zeroext` or `noext`.
#[repr(C)]
pub enum Extension {
    None,
    Sign,
    Zero,
    Garbage,
}

/// How one argument or result travels.
#[repr(C)]
pub struct Passing {
    /// Its C type.
    description: Text,
    size: u64,
    align: u64,
    /// The LLVM type of a scalar or a vector; otherwise null.
    plain: Option<Box<Repr>>,
    /// It is a signed integer. A `_BitInt` fills its memory with its sign.
    is_signed: bool,
    /// It is a C++ object that must not be copied as bytes.
    nontrivial: bool,
    mode: Mode,
    pieces: List<Piece>,
    /// The alignment of the copy in the mode `STACK`.
    copy_align: u64,
    /// That of the pointer in the mode `BORROWED`.
    address_space: u32,
    extension: Extension,
    /// It carries `inreg`.
    in_register: bool,
    /// Its `alignstack`, or 0.
    slot_align: u64,
    /// Undefined arguments that go before it, to skip registers.
    padding: List<Repr>,
    /// They carry `inreg`.
    padding_in_register: bool,
}

/// How every value of a signature travels.
#[repr(C)]
pub struct Lowering {
    /// The convention to give the backend, by its keyword in a signature: `c`, `aapcs_vfp`.
    convention: Text,
    result: Passing,
    /// How many arguments go before the pointer of a result in the mode `REFERENCE`.
    result_position: usize,
    /// The fixed and then the variadic arguments.
    arguments: List<Passing>,
    /// How many of them are fixed.
    fixed: usize,
    variadic: bool,
}

impl Lowering {
    pub(crate) fn new(target: &Target, signature: &Signature) -> Answer<Self> {
        let lowering = target.classify(signature)?;
        let arguments = signature.arguments().zip(&lowering.arguments);
        Ok(Self {
            convention: Text::new(lowering.convention.name()),
            result: Passing::new(target, signature.result.as_ref(), &lowering.result)?,
            result_position: lowering.result_position,
            arguments: arguments.map(|(ty, passing)| Passing::new(target, Some(ty), passing)).collect::<Answer<_>>()?,
            fixed: signature.parameters.len(),
            variadic: signature.variadic.is_some(),
        })
    }
}

impl Passing {
    fn new(target: &Target, ty: Option<&Type>, passing: &abi::Passing) -> Answer<Self> {
        let layout = ty.map(|ty| target.layout(ty)).transpose()?;
        let pieces = layout.iter().flat_map(|layout| passing.pieces(layout));
        let (mode, copy_align, address_space) = match passing.mode {
            abi::Mode::Ignore => (Mode::Ignore, 0, 0),
            abi::Mode::Direct => (Mode::Direct, 0, 0),
            abi::Mode::Pieces(_) => (Mode::Pieces, 0, 0),
            abi::Mode::Stack { align } => (Mode::Stack, align, 0),
            abi::Mode::Reference => (Mode::Reference, 0, 0),
            abi::Mode::Borrowed { address_space } => (Mode::Borrowed, 0, address_space),
        };
        Ok(Self {
            description: Text::new(ty.unwrap_or(&Type::Void)),
            size: layout.as_ref().map_or(0, abi::Layout::size),
            align: layout.as_ref().map_or(1, abi::Layout::align),
            plain: layout.as_ref().and_then(abi::Layout::plain_repr).map(|repr| Box::new(Repr::from(&repr))),
            is_signed: matches!(
                ty.map(Type::underlying).as_deref(),
                Some(Type::Scalar(Scalar::Int { signed: true, .. } | Scalar::BitInt { signed: true, .. }))
            ),
            nontrivial: layout.as_ref().is_some_and(abi::Layout::is_nontrivial),
            mode,
            pieces: pieces.map(|piece| Piece { offset: piece.offset, repr: Repr::from(&piece.repr) }).collect(),
            copy_align,
            address_space,
            extension: match passing.extension {
                None => Extension::None,
                Some(abi::Extension::Sign) => Extension::Sign,
                Some(abi::Extension::Zero) => Extension::Zero,
                Some(abi::Extension::Garbage) => Extension::Garbage,
            },
            in_register: passing.in_register,
            slot_align: passing.stack_align.unwrap_or(0),
            padding: passing.padding.iter().map(Repr::from).collect(),
            padding_in_register: passing.padding_in_register,
        })
    }
}

impl From<&abi::Repr> for Repr {
    fn from(repr: &abi::Repr) -> Self {
        let (kind, count, parts): (_, _, &[_]) = match repr {
            abi::Repr::Int(bits) => (Kind::Int, u64::from(*bits), &[]),
            abi::Repr::Float(_) => (Kind::Float, 0, &[]),
            abi::Repr::Pointer => (Kind::Pointer, 0, &[]),
            abi::Repr::Vector(lanes, lane) => (Kind::Vector, *lanes, std::slice::from_ref(&**lane)),
            abi::Repr::Array(length, element) => (Kind::Array, *length, std::slice::from_ref(&**element)),
            abi::Repr::Struct { packed: false, fields } => (Kind::Struct, 0, fields),
            abi::Repr::Struct { packed: true, fields } => (Kind::PackedStruct, 0, fields),
        };
        Self { kind, text: Text::new(repr), count, parts: parts.iter().map(Self::from).collect() }
    }
}
