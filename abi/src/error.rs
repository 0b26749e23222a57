//! Why a description, a type or a signature was refused.

use std::fmt;

use crate::Convention;

/// Text that is not a [`Description`](crate::Description).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {problem}")]
#[non_exhaustive]
pub struct ParseError {
    /// Where the problem is, in characters, counting from 1.
    pub column: usize,
    pub(crate) problem: String,
}

/// A value in a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// The result.
    Result,
    /// The argument with this index, counting from 0 through the fixed and then the variadic ones.
    Argument(usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result => f.write_str("result"),
            Self::Argument(index) => write!(f, "parameter {}", index + 1),
        }
    }
}

/// A question to which the target's ABI has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The triple names no target that this crate knows.
    #[error("no C ABI is known for the target '{0}'")]
    UnknownTarget(String),
    /// The option means nothing on this target.
    #[error("unknown ABI option '{option}'; this target has: {}", valid.join(", "))]
    UnknownOption {
        /// The option as given.
        option: String,
        /// The options that the target has.
        valid: Vec<&'static str>,
    },
    /// The target does not have this calling convention.
    #[error("this target has no {0:?} calling convention")]
    UnknownConvention(Convention),
    /// The text is not a signature.
    #[error(transparent)]
    Syntax(#[from] ParseError),
    /// The type or the call does not exist in the target's C, or cannot be expressed.
    #[error("{0}")]
    Unsupported(String),
    /// The cause lies in a field of a record.
    #[error("field {}: {cause}", index + 1)]
    InField {
        /// The field, counting from 0.
        index: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The cause lies in one value of a signature.
    #[error("{position}: {cause}")]
    InValue {
        /// The value.
        position: Position,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

impl Error {
    pub(crate) fn in_field(self, index: usize) -> Self {
        Self::InField { index, cause: Box::new(self) }
    }

    pub(crate) fn at(self, position: Position) -> Self {
        Self::InValue { position, cause: Box::new(self) }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn unsupported<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(reason.into()))
}
