//! The way out when a pass panics while it is changing the module.

use super::handle::{Function, Module};

unsafe extern "C" {
    safe fn lathe_is_in_process(module: Module) -> bool;
    fn lathe_discard_bodies(module: Module, only: Option<Function>);
}

/// Ends the work after a panic that left `function`, or without one any function, half rewritten.
/// A compiler exits, so that nothing is compiled from it. A caller of `lathe_run_passes` gets an error.
///
/// # Safety
/// A pass is running on the module or on the function, and uses no handle into them afterwards.
pub unsafe fn abandon(module: Module, function: Option<Function>, message: &str) {
    if !lathe_is_in_process(module) {
        eprintln!("lathe: {message}");
        std::process::exit(1)
    }
    // SAFETY: the caller's promise. The passes that cannot be skipped must not see invalid IR.
    unsafe { lathe_discard_bodies(module, function) };
    module.error(&format!("lathe: {message}; the module must not be used"));
}
