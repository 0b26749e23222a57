//! Prices plans and decides which are worth their code.

mod backend;
mod cores;
pub mod cost;
pub mod ordinary;
pub mod scalable;
pub mod tune;
pub mod worth;
