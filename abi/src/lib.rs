//! How each target's C calling convention passes each C type.
//!
//! Describe a [`Signature`] in C types, pick a [`Target`], and [`Target::classify`] says how each
//! argument and the result travel. The answer is in the terms that LLVM's backends expect, but the
//! crate does not use LLVM. [`Target::place`] goes on to registers and stack offsets.
//!
//! ```
//! use lathe_abi::{Float, Mode, Piece, Repr, Signature, Target};
//!
//! let point = "{f64,i32}".parse()?;
//! let signature = Signature::new(None, vec![point]);
//! let lowering = Target::new("x86_64-linux-gnu")?.classify(&signature)?;
//! assert_eq!(
//!     lowering.arguments[0].mode,
//!     Mode::Pieces(vec![
//!         Piece { offset: 0, repr: Repr::Float(Float::Double) },
//!         Piece { offset: 8, repr: Repr::Int(32) },
//!     ])
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Types are built from the enums in this crate or parsed from text; [`Description`] gives the grammar.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod declared;
mod error;
mod layout;
mod model;
mod parse;
mod passing;
mod placement;
mod signature;
mod target;
mod targets;
mod text;
mod type_string;
mod types;
mod varargs;

pub use declared::{Enum, Prototype, Qualifiers, Tag};
pub use error::{Error, ParseError, Position};
pub use layout::Layout;
pub use passing::{Extension, Mode, Passing, Piece, Repr};
pub use placement::{Fill, Location, Place, Placement, Portion, Register};
pub use signature::{Convention, Lowering, Signature};
pub use target::Target;
pub use types::{Description, Field, Float, Record, Role, Scalar, Type};
pub use varargs::{Bank, Content, Part, Slot, VaArg, VaList, VaSource};

/// How deeply records, arrays, pointees and function types may nest in one type.
pub const MAX_NESTING: usize = 64;

/// The size in bytes of the largest type that can be passed or returned by value.
pub const MAX_SIZE: u64 = 16 << 20;
