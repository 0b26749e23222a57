//! The ways in which a value can travel. Every target's answer is made of these.

use std::fmt;

use crate::layout::Kind;
use crate::{Float, Layout, Scalar};

/// The shape of a machine-level value: an LLVM type, without LLVM. It prints in LLVM's syntax.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    /// An integer of this many bits.
    Int(u32),
    /// A floating-point number.
    Float(Float),
    /// A pointer.
    Pointer,
    /// A vector with this many lanes.
    Vector(u64, Box<Repr>),
    /// An array. Some backends keep its elements in consecutive registers.
    Array(u64, Box<Repr>),
    /// A struct.
    Struct {
        /// There is no padding between the fields.
        packed: bool,
        /// The fields.
        fields: Vec<Repr>,
    },
}

impl Repr {
    /// The plain form of a scalar or a vector; for anything else, its bytes as one integer.
    pub(crate) fn of(ty: &Layout) -> Self {
        match &ty.kind {
            Kind::Scalar(Scalar::Bool) => Self::Int(1),
            Kind::Scalar(Scalar::Pointer) => Self::Pointer,
            Kind::Scalar(Scalar::Int { bits, .. } | Scalar::BitInt { bits, .. }) => Self::Int(*bits),
            Kind::Scalar(Scalar::Float(format)) => Self::Float(*format),
            Kind::Vector(lanes, lane) => Self::vector(*lanes, Self::of(lane)),
            Kind::Complex(_) | Kind::Array(..) | Kind::Record(_) => Self::bytes(ty.size),
        }
    }

    /// An element of a homogeneous aggregate. A vector's padding counts as lanes there.
    pub(crate) fn of_base(ty: &Layout) -> Self {
        ty.vector().map_or_else(|| Self::of(ty), |(_, lane)| Self::vector(ty.size / lane.size, Self::of(lane)))
    }

    /// An integer of this many bytes. Sizes never exceed `MAX_SIZE`, so the bits fit.
    pub(crate) fn bytes(bytes: u64) -> Self {
        Self::Int(bytes as u32 * 8)
    }

    pub(crate) fn vector(lanes: u64, lane: Self) -> Self {
        Self::Vector(lanes, Box::new(lane))
    }

    pub(crate) fn array(length: u64, element: Self) -> Self {
        Self::Array(length, Box::new(element))
    }

    /// As many integers of `word` bytes as it takes to hold `size` bytes.
    pub(crate) fn words(size: u64, word: u64) -> Self {
        Self::array(size.div_ceil(word), Self::bytes(word))
    }

    pub(crate) fn structure(fields: Vec<Self>) -> Self {
        Self::Struct { packed: false, fields }
    }
}

impl fmt::Display for Repr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(format) => f.write_str(format.llvm_name()),
            Self::Pointer => f.write_str("ptr"),
            Self::Vector(lanes, lane) => write!(f, "<{lanes} x {lane}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct { packed, fields } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(f, "<{{{fields}}}>") } else { write!(f, "{{{fields}}}") }
            }
        }
    }
}

/// Some bytes of a value, as if loaded from its memory. A piece may reach past the value's end;
/// those bytes are undefined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// Where in the value it starts.
    pub offset: u64,
    /// The type that is loaded.
    pub repr: Repr,
}

impl Piece {
    pub(crate) fn new(offset: u64, repr: Repr) -> Self {
        Self { offset, repr }
    }

    /// One integer of `word` bytes for each that `size` bytes need.
    pub(crate) fn words(size: u64, word: u64) -> Vec<Self> {
        (0..size.div_ceil(word)).map(|index| Self::new(index * word, Repr::bytes(word))).collect()
    }
}

/// What fills the rest of the register around a narrow integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    /// Its sign (`signext`).
    Sign,
    /// Zeros (`zeroext`).
    Zero,
    /// Anything, on a target that insists on being told so (`noext`).
    Garbage,
}

/// How the bytes of a value reach the other side of a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// They don't: the value takes no register and no stack.
    Ignore,
    /// As the scalar or vector that the value is.
    Direct,
    /// As one argument for each piece. Several pieces of a result are returned as one struct.
    Pieces(Vec<Piece>),
    /// As a copy that the backend makes (`byval`).
    Stack {
        /// The alignment of the copy.
        align: u64,
    },
    /// Through a pointer. For an argument it points to a copy that the callee may change, or to the
    /// object itself if that is non-trivial. For a result the caller supplies the memory (`sret`).
    Reference,
    /// Through a pointer to memory that the callee must not change (`byref`).
    Borrowed {
        /// The address space of that pointer.
        address_space: u32,
    },
}

/// How one argument or result travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Passing {
    /// The form that it takes.
    pub mode: Mode,
    /// How a narrow integer is widened.
    pub extension: Option<Extension>,
    /// Whether it carries `inreg`, whose meaning is the backend's.
    pub in_register: bool,
    /// The alignment of its stack slot, should the registers run out (`alignstack`).
    pub stack_align: Option<u64>,
    /// Undefined arguments that go before it, to skip registers.
    pub padding: Vec<Repr>,
    /// Whether the padding carries `inreg`.
    pub padding_in_register: bool,
}

impl From<Mode> for Passing {
    fn from(mode: Mode) -> Self {
        Self {
            mode,
            extension: None,
            in_register: false,
            stack_align: None,
            padding: Vec::new(),
            padding_in_register: false,
        }
    }
}

impl From<Vec<Piece>> for Passing {
    fn from(pieces: Vec<Piece>) -> Self {
        Mode::Pieces(pieces).into()
    }
}

impl From<Repr> for Passing {
    fn from(repr: Repr) -> Self {
        vec![Piece::new(0, repr)].into()
    }
}

impl Passing {
    /// The pieces in which a value with this layout travels. A direct value is one piece, and one in memory has none.
    pub fn pieces(&self, ty: &Layout) -> Vec<Piece> {
        match &self.mode {
            Mode::Direct => vec![Piece::new(0, Repr::of(ty))],
            Mode::Pieces(pieces) => pieces.clone(),
            Mode::Ignore | Mode::Stack { .. } | Mode::Reference | Mode::Borrowed { .. } => Vec::new(),
        }
    }

    /// Directly, and extended by its own signedness if it is an integer of fewer than `bits` bits.
    pub(crate) fn extended_to(bits: u32, ty: &Layout) -> Self {
        let narrow = ty.integer().filter(|&(width, _)| width < bits);
        let extension = narrow.map(|(_, signed)| if signed { Extension::Sign } else { Extension::Zero });
        Self { extension, ..Mode::Direct.into() }
    }

    /// Directly, with C's integer promotion on a target whose `int` has 32 bits.
    pub(crate) fn promoted(ty: &Layout) -> Self {
        Self::extended_to(32, ty)
    }

    /// As `extended_to`, for targets that keep every four-byte integer sign-extended, even an unsigned one.
    pub(crate) fn extended_signing_words(bits: u32, ty: &Layout) -> Self {
        let mut passing = Self::extended_to(bits, ty);
        if ty.size == 4 && passing.extension.is_some() {
            passing.extension = Some(Extension::Sign);
        }
        passing
    }

    pub(crate) fn on_stack(align: u64) -> Self {
        Mode::Stack { align }.into()
    }

    /// The real and the imaginary part as two pieces.
    pub(crate) fn complex(part: &Layout) -> Self {
        vec![Piece::new(0, Repr::of(part)), Piece::new(part.size, Repr::of(part))].into()
    }

    pub(crate) fn in_register_if(self, in_register: bool) -> Self {
        Self { in_register, ..self }
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        matches!(self.mode, Mode::Stack { .. } | Mode::Reference | Mode::Borrowed { .. })
    }
}
