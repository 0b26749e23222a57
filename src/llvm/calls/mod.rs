//! The pass `lathe-lower-calls`: reads the marks, has `crate::calls` plan each site, and rewrites the module.
//!
//! Every site is planned before anything changes, so a module with a bad mark is left as it was.
//! `module`, `types`, `value`, `attributes` and `builder` wrap LLVM; the other files have no unsafe code.

mod attributes;
mod builder;
mod call;
mod function;
mod module;
mod read;
mod shim;
mod signature;
mod survey;
mod transfer;
mod types;
mod va_arg;
mod value;

use crate::contain::contain;
use llvm_sys::prelude::LLVMModuleRef;
use module::Module;

/// Returns whether the module changed.
fn run(module: Module, linked: bool) -> bool {
    // Skipping the pass would compile the wrong ABI, so even a fault of our own is an error here.
    let surveyed =
        contain(|| survey::survey(module)).unwrap_or_else(|panic| Err(vec![format!("internal error: {panic}")]));
    match surveyed {
        // Linking replaces a declaration, mark and all, with its definition, and the calls no longer show what they need.
        Ok(work) if linked && !work.is_empty() => {
            let name = work[0].function.value().name();
            module.error(&format!(
                "lathe: function '{name}' still has \"c-abi\" marks in the link; load the plugin when compiling it"
            ));
            false
        }
        Ok(work) => {
            let changed = !work.is_empty();
            work.into_iter().for_each(|work| function::rewrite(module, work));
            changed
        }
        Err(errors) => {
            module.error(&errors.iter().map(|error| format!("lathe: {error}")).collect::<Vec<_>>().join("\n"));
            false
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lathe_lower_calls(module: LLVMModuleRef, linked: bool) -> bool {
    // SAFETY: the shim passes the module that it is running on, and no handle outlives this call.
    let module = unsafe { Module::new(module) };
    contain(|| run(module, linked)).unwrap_or_else(|panic| {
        // The module may be half rewritten, so nothing must be compiled from it.
        eprintln!("lathe: fatal error while lowering calls: {panic}");
        std::process::exit(1)
    })
}
