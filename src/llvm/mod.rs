//! Everything that touches LLVM: import, host queries and emission.
//!
//! All raw pointers here belong to the function that the host is running a pass on. They stay valid
//! until the pass returns, and the host gives the pass's thread sole use of their context.

mod abandon;
mod alignment;
mod calls;
mod constants;
mod cpu;
mod diagnostics;
mod dispatch;
mod emit;
mod entry;
mod fast_path;
mod ffi;
mod flatten;
mod handle;
mod import;
mod in_process;
mod metadata;
mod nest;
mod queries;
mod run;
mod scev;
mod simplify;
mod source;
mod vectorize;
mod verify;
