//! Prices plans and decides which are worth their code.

mod cost;
pub mod tune;
pub mod worth;
