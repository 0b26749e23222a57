//! Lathe's analyses and passes. `docs/architecture.md` is the map.
//!
//! Nothing here is a public Rust API: the plugin's shim calls in through `llvm::entry`.

#![deny(unsafe_code)]

mod analysis;
mod calls;
mod contain;
mod cost;
mod dispatch;
mod host;
mod ir;
#[allow(unsafe_code)]
mod llvm;
mod nest;
mod options;
mod plan;
mod report;
mod simplify;
mod vectorize;
mod verify;
