//! Prices plans and decides which are worth their code.

mod backend;
pub mod baseline;
mod rest;
pub mod scalable;
pub mod spellings;
pub mod tune;
pub mod worth;
