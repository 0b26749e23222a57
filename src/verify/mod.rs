//! Checkers that share no logic with what they check.

pub mod interpreter;
pub mod scev;
