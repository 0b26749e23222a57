//! Rust: `lathe cargo` starts Cargo, Cargo starts the wrapper, and the wrapper starts rustc.

pub mod cargo;
mod dependencies;
mod invocation;
pub mod rustc;
pub mod wrapper;
