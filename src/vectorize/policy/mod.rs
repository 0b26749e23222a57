//! Prices plans and decides which are worth their code.

mod backend;
mod cost;
pub mod tune;
pub mod worth;
