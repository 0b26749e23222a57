//! Decides how `lathe-lower-calls` edits a marked signature.
//!
//! A [`Site`] is a function or a call as the front end wrote it. `describe` finds the C type of each of its
//! values, `lathe_abi` says how those travel, and `plan` turns the answer into a [`Plan`]: the new parameter
//! list, and what to do with each old argument. `llvm::calls` reads sites and carries plans out.

mod describe;
mod environment;
mod plan;
mod shape;
mod type_string;

pub use describe::{Form, Marked};
pub use environment::Environment;
pub use plan::{Carries, Edit, Flags, Object, Parameter, Plan, Site, VaPlan};
pub use shape::{Shape, ShapeKind};

use lathe_abi::Position;

/// Why a site cannot be lowered, in the user's terms.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub fn new(reason: impl std::fmt::Display) -> Self {
        Self(reason.to_string())
    }

    /// Names the value that the reason is about.
    pub fn at(self, position: Position) -> Self {
        self.within(position)
    }

    fn in_description(self, text: &str) -> Self {
        let ellipsis = if text.chars().count() > 80 { "..." } else { "" };
        self.within(format!("c-type \"{text:.80}{ellipsis}\""))
    }

    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

impl From<lathe_abi::Error> for Refusal {
    fn from(error: lathe_abi::Error) -> Self {
        Self::new(error)
    }
}

pub type Lowered<T> = Result<T, Refusal>;

pub fn refuse<T>(reason: impl std::fmt::Display) -> Lowered<T> {
    Err(Refusal::new(reason))
}
